//! What `doctor` says of the provider and the access list.

use super::{OAuthFlags, access::AccessList, provider::Provider};
use crate::{
    call::Gateway,
    doctor::{Level, Report},
    extras::urls::Url,
};

impl OAuthFlags {
    /// `gateway` is `None` if start-up would be refused, which is reported already.
    pub fn check_up(&self, gateway: Option<&Gateway>, report: &mut Report) {
        let Some((issuer, resource, access)) = self.all() else { return };
        Provider::check_up(&issuer, report);
        report.pass("audience", format!("tokens must be meant for {resource}"));
        if let Some(gateway) = gateway {
            access.check_up(gateway, report);
        }
    }
}

impl AccessList {
    fn check_up(&self, gateway: &Gateway, report: &mut Report) {
        let people = self.read(&gateway.guard).unwrap_or_default();
        if people.is_empty() {
            let fix = "Add a [[people]] entry with `sub`, `agent` and `role`.";
            report.problem("access", Level::Warning, "nobody may sign in", fix);
        }
        for person in people {
            let caller = person.caller();
            let served = gateway.board_names(&caller);
            match caller.boards.iter().flatten().find(|board| !served.contains(board)) {
                None => report.pass("access", person.to_string()),
                Some(board) => {
                    let message = format!("{person}, but `{board}` is not served here");
                    let fix = "Use the names that --board gives.";
                    report.problem("access", Level::Warning, message, fix);
                }
            }
        }
    }
}

impl Provider {
    /// Whether this server could check its tokens, and an MCP client could get one.
    pub fn check_up(issuer: &Url, report: &mut Report) {
        let provider = Self::fetch(issuer).and_then(|provider| match provider.no_keys() {
            Some(problem) => Err(problem),
            None => Ok(provider),
        });
        let Self { issuer, metadata, keys } = match provider {
            Ok(provider) => provider,
            Err(problem) => {
                return report.problem("issuer", Level::Error, problem.cause, &problem.fix);
            }
        };
        report.pass("issuer", format!("{issuer}, signing keys: {}", keys.len()));
        let methods = metadata["code_challenge_methods_supported"].as_array();
        if !methods.is_some_and(|methods| methods.contains(&"S256".into())) {
            let message = "it does not announce PKCE with S256, so MCP clients will refuse it";
            report.problem("issuer", Level::Warning, message, "Turn PKCE on at the provider.");
        }
        if !metadata["registration_endpoint"].is_string()
            && metadata["client_id_metadata_document_supported"] != true
        {
            let fix = "Register each client at the provider, and give the client its id.";
            report.problem("issuer", Level::Warning, "clients cannot register themselves", fix);
        }
    }
}
