//! A request that is refused with an HTTP status, and not with a tool's error.

use axum::{
    Extension,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};

use crate::error::{Code, Failure};

pub struct Refusal {
    pub status: StatusCode,
    pub failure: Failure,
    /// For `WWW-Authenticate`.
    pub challenge: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, failure: Failure) -> Self {
        Self { status, failure, challenge: None }
    }

    pub fn invalid(status: StatusCode, message: impl Into<String>) -> Self {
        Self::new(status, Failure::new(Code::InvalidArguments, message))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = self.challenge.map(|challenge| [(header::WWW_AUTHENTICATE, challenge)]);
        let retry = (self.failure.code == Code::Busy).then_some([(header::RETRY_AFTER, "1")]);
        // Closed, so that refused callers do not use up the connections.
        let headers = [(header::CONTENT_TYPE, "application/json"), (header::CONNECTION, "close")];
        let body = self.failure.envelope().to_string();
        // The extension is for the audit log.
        (self.status, headers, challenge, retry, Extension(self.failure), body).into_response()
    }
}
