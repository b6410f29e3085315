//! Signing in through the browser.

#[cfg(feature = "oauth")]
mod access;
#[cfg(feature = "oauth")]
mod doctor;
#[cfg(feature = "oauth")]
mod issuer;
#[cfg(feature = "oauth")]
mod keys;
#[cfg(feature = "oauth")]
mod peers;
#[cfg(feature = "oauth")]
mod scopes;
#[cfg(feature = "oauth")]
mod tokens;
mod turned_away;
