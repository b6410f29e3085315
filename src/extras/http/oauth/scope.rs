//! The three scopes. Each is a ceiling on a person's role, and includes those before it.

use std::sync::Arc;

use crate::{
    guard::{Caller, Guard, Role},
    tools::values::STATUSES,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Read,
    Write,
    Owner,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Owner];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "tackboard:read",
            Self::Write => "tackboard:write",
            Self::Owner => "tackboard:owner",
        }
    }

    pub fn widest<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        names.filter_map(|name| Self::ALL.into_iter().find(|scope| scope.name() == name)).max()
    }

    /// A provider may refuse a person the wider scope, and still grant these.
    pub fn with_narrower(self) -> Vec<&'static str> {
        Self::ALL.into_iter().filter(|scope| *scope <= self).map(Self::name).collect()
    }

    /// The caller, with its role cut down to what the scope allows.
    pub fn narrow(scope: Option<Self>, caller: &Caller, guard: &Guard) -> Caller {
        let ceiling: &[&str] = match scope {
            None => &[],
            Some(Self::Read) => &["reader"],
            Some(Self::Write) => &["worker", "reviewer", "planner"],
            Some(Self::Owner) => return caller.clone(),
        };
        let ceiling: Vec<_> = ceiling.iter().filter_map(|name| guard.role(name).ok()).collect();
        let within = |role: &Arc<Role>| {
            let mut tools = role.tools.clone();
            tools.retain(|tool| ceiling.iter().any(|limit| limit.tools.contains(tool)));
            let statuses = STATUSES.iter().copied().filter(|status| {
                let allows = |role: &Arc<Role>| {
                    role.statuses.as_ref().is_none_or(|all| all.contains(status))
                };
                allows(role) && ceiling.iter().any(allows)
            });
            let statuses = Some(statuses.collect::<Vec<_>>());
            let mut name = role.name.clone();
            // Refusals name the role. Without this, an owner would read that owners may not do it.
            if role.force || tools != role.tools || statuses != role.statuses {
                name = format!("{name} within {}", scope.map_or("no scope", Self::name));
            }
            Arc::new(Role { name, tools, statuses, moves: role.moves.clone(), force: false })
        };
        Caller { role: caller.role.as_ref().map(within), ..caller.clone() }
    }
}
