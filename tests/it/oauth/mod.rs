//! Signing in through the browser.

mod turned_away;
