//! Asks the game for its credentials, once the server's key is known.

use godot::prelude::*;
use tickwire_wire::Reason;

use super::Running;
use crate::bridge::Outcome;

impl Running {
    pub(super) fn make_credentials(&self, server_key: &str) {
        let callback = self.session.bind().credentials_callback.clone();
        let outcome = Outcome::of_callable(&callback, server_key);
        self.signing_in.replace(Some(outcome));
        self.follow_credentials();
    }

    /// Hands the client the callback's result, once it has one.
    pub(super) fn follow_credentials(&self) {
        let Some(result) = self.signing_in.borrow().as_ref().and_then(Outcome::result) else { return };
        self.signing_in.take();
        let credentials = result.and_then(|result| result.open().try_to().map_err(|_| "it did not".to_owned()));
        self.with_client(|client| match credentials {
            Ok(credentials) => client.give_credentials(self.now(), credentials),
            Err(problem) => {
                godot_error!(
                    "NetSession.credentials_callback must take the server's key and return a String: {problem}."
                );
                client.leave(Reason::new("The game could not sign in to this server."));
            }
        });
    }
}
