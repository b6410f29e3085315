//! Signing in through the browser.

mod access;
mod doctor;
mod issuer;
mod keys;
mod peers;
mod scopes;
mod tokens;
