//! The permission rules that the user already has. Ours must not lift a deny, as they would in
//! opencode (the last match wins) and in Gemini CLI (the highest priority wins).

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use wildmatch::WildMatch;

use super::{
    client::Client::{self, *},
    write::{self, read_or_null},
};

/// The priority of our own rules in Gemini CLI, by which they are also told from the user's.
pub const GEMINI_PRIORITY: u64 = 200;

pub struct UserRule {
    /// Tool names as the client spells them, with `*` and `?` as wildcards.
    pub pattern: String,
    pub file: PathBuf,
    pub effect: Effect,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Denies,
    /// It is meant to deny, but opencode lets a later `"*"` decide.
    OverriddenDeny,
    /// The client asks first, even if we allow the tool.
    AlwaysAsks,
    /// A rule of ours may take its place.
    Yields,
}

impl UserRule {
    fn new(pattern: &str, file: &Path, effect: Effect) -> Self {
        Self { pattern: pattern.into(), file: file.into(), effect }
    }

    pub fn matches(&self, tool: &str) -> bool {
        WildMatch::new(&self.pattern).matches(tool)
    }
}

/// The weakest comes first, so the last one that matches a tool decides. `own_file` gets our rules,
/// which replace its allow and ask rules for the `known` tools.
pub fn read(client: Client, own_file: &Path, known: &[String]) -> Vec<UserRule> {
    let is_replaced = |rule: &UserRule| rule.file == own_file && known.contains(&rule.pattern);
    let files = client.files_with_rules();
    for file in files.iter().filter(|file| *file != own_file && file.exists()) {
        if let Err(cause) = write::read(file) {
            say!("warning: any deny rule in {} is not heeded: {cause}", file.display());
        }
    }
    let listed = |pointer, effect, prefix: &str| {
        let in_file = |file: &PathBuf| {
            let names = strings(read_or_null(file).pointer(pointer).unwrap_or(&Value::Null));
            // Claude Code takes a server's name for all of its tools.
            let pattern = |name: &String| match &**name {
                "mcp__tackboard" => "mcp__tackboard__*".into(),
                _ => format!("{prefix}{name}"),
            };
            Vec::from_iter(names.iter().map(|name| UserRule::new(&pattern(name), file, effect)))
        };
        files.iter().flat_map(in_file).collect::<Vec<_>>()
    };
    let (mut rules, denies) = match client {
        ClaudeCode => {
            let mut asks = listed("/permissions/ask", Effect::AlwaysAsks, "");
            asks.retain(|rule| !is_replaced(rule));
            (asks, listed("/permissions/deny", Effect::Denies, ""))
        }
        Codex => (Vec::new(), listed("/mcp_servers/tackboard/disabled_tools", Effect::Denies, "")),
        Gemini => (
            gemini(&files, own_file, known),
            listed("/mcpServers/tackboard/excludeTools", Effect::Denies, "mcp_tackboard_"),
        ),
        Opencode => (opencode(&files, is_replaced), Vec::new()),
        ClaudeDesktop | Cursor | Vscode => Default::default(),
    };
    rules.extend(denies);
    rules
}

/// Whether a rule of the user's has changed what Codex or opencode does by default about `tool`.
pub fn changes_default(client: Client, own_file: &Path, tool: &str) -> bool {
    client.files_with_rules().iter().any(|file| {
        let settings = read_or_null(file);
        if client == Codex {
            let mode = &settings["mcp_servers"]["tackboard"]["default_tools_approval_mode"];
            return !mode.is_null() && mode != "auto";
        }
        let sections = [&settings["tools"], &settings["permission"]];
        let patterns = sections.iter().filter_map(|rules| rules.as_object()).flat_map(Map::keys);
        // A rule for the tool by name in `own_file` is one that ours replace.
        let mut patterns = patterns.filter(|pattern| file != own_file || *pattern != tool);
        settings["permission"].is_string() || patterns.any(|it| WildMatch::new(it).matches(tool))
    })
}

fn opencode(files: &[PathBuf], is_replaced: impl Fn(&UserRule) -> bool) -> Vec<UserRule> {
    let mut rules: Vec<UserRule> = Vec::new();
    let sections = ["tools", "permission"].iter();
    for (key, file) in sections.flat_map(|key| files.iter().map(move |file| (key, file))) {
        let mut section = read_or_null(file).get(key).cloned().unwrap_or_default();
        if section.is_string() {
            section = serde_json::json!({"*": section});
        }
        for (pattern, action) in section.as_object().into_iter().flatten() {
            let effect = if is_opencode_deny(action) { Effect::Denies } else { Effect::Yields };
            let rule = UserRule::new(pattern, file, effect);
            // A later file changes a rule, but not its place in the order.
            match rules.iter_mut().find(|old| old.pattern == *pattern) {
                Some(old) => *old = rule,
                None => rules.push(rule),
            }
        }
    }
    // An earlier version of `config` put its rules after a deny that names certain tools.
    let denies = rules.iter().filter(|rule| rule.effect == Effect::Denies && rule.pattern != "*");
    let denies: Vec<_> = denies.map(|rule| WildMatch::new(&rule.pattern)).collect();
    rules.retain(|rule| {
        let lifts_a_deny = is_replaced(rule) && denies.iter().any(|it| it.matches(&rule.pattern));
        rule.effect == Effect::Denies || !lifts_a_deny
    });
    let is_default = |rule: &UserRule| rule.pattern == "*" && rule.effect == Effect::Yields;
    if let Some(default) = rules.iter().position(is_default) {
        rules.remove(default);
        let denies = rules[..default].iter_mut().filter(|rule| rule.effect == Effect::Denies);
        for rule in denies {
            rule.effect = Effect::OverriddenDeny;
        }
    }
    rules
}

fn gemini(files: &[PathBuf], own_file: &Path, known: &[String]) -> Vec<UserRule> {
    let mut rules = Vec::new();
    for file in files {
        for rule in read_or_null(file)["rule"].as_array().into_iter().flatten() {
            let priority = rule["priority"].as_u64().unwrap_or_default();
            let has_condition = ["argsPattern", "modes", "toolAnnotations", "subagent"]
                .iter()
                .any(|key| rule.get(key).is_some());
            let effect = match rule["decision"].as_str() {
                Some("deny") => Effect::Denies,
                // A rule that only sometimes applies must not hide a deny below it.
                _ if has_condition || (file == own_file && is_ours(rule, known)) => continue,
                Some("ask_user") if priority > GEMINI_PRIORITY => Effect::AlwaysAsks,
                _ => Effect::Yields,
            };
            let server = rule["mcpName"].as_str().map(|name| format!("mcp_{name}_"));
            let all = server.as_ref().map(|_| "*".into());
            for tool in strings(rule.get("toolName").or(all.as_ref()).unwrap_or(&Value::Null)) {
                let pattern = format!("{}{tool}", server.as_deref().unwrap_or_default());
                rules.push((priority, UserRule::new(&pattern, file, effect)));
            }
        }
    }
    rules.sort_by_key(|(priority, rule)| (*priority, rule.effect == Effect::Denies));
    rules.into_iter().map(|(_, rule)| rule).collect()
}

/// `false` is the spelling of the older key `tools`.
pub fn is_opencode_deny(rule: &Value) -> bool {
    rule == "deny" || rule["*"] == "deny" || rule == false
}

/// A tool's name, or a Gemini rule as this or an earlier version prints it.
pub fn is_ours(rule: &Value, known: &[String]) -> bool {
    let is_known = |tool: &Value| known.iter().any(|known| tool == known);
    let Some(tools) = rule["toolName"].as_array() else { return is_known(rule) };
    rule["priority"] == GEMINI_PRIORITY
        && rule["decision"] != "deny"
        && rule["argsPattern"].is_null()
        && (rule["mcpName"] == "tackboard" || tools.iter().all(is_known))
}

/// One string, or a list of them.
pub fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), |items| items);
    items.iter().filter_map(|item| Some(item.as_str()?.into())).collect()
}
