//! Asks the game for its credentials, once the server's key is known.

use std::rc::Rc;

use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use tickwire_wire::Reason;

use super::Running;
use crate::script_errors;

impl Running {
    pub(super) fn make_credentials(self: &Rc<Self>, server_key: &str) {
        let callback = self.session.bind().credentials_callback.clone();
        let (answer, has_succeeded) =
            script_errors::succeeds(|| callback.is_valid().then(|| callback.call(&[server_key.to_variant()])));
        let answer = answer.filter(|_| has_succeeded).unwrap_or_default();
        // A function that awaits returns its suspended state, which later gives the real result.
        match answer.try_to::<Gd<Object>>().ok().filter(|state| state.is_class("GDScriptFunctionState")) {
            Some(mut state) => {
                let running = Rc::downgrade(self);
                let on_completed = Callable::from_linked_fn("credentials", &self.session, move |results| {
                    if let Some(running) = running.upgrade() {
                        running.give_credentials(results.first().copied().unwrap_or(&Variant::nil()));
                    }
                });
                state.connect_flags("completed", &on_completed, ConnectFlags::ONE_SHOT);
            }
            None => self.give_credentials(&answer),
        }
    }

    fn give_credentials(&self, answer: &Variant) {
        self.with_client(|client| match answer.try_to::<String>() {
            Ok(credentials) => client.give_credentials(self.now(), credentials),
            Err(_) => {
                godot_error!("NetSession.credentials_callback must take the server's key and return a String.");
                client.leave(Reason::new("The game could not sign in to this server."));
            }
        });
    }
}
