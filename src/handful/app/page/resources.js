// What a screen shows beyond the state, such as a page of rows.

import { placeInView } from "./address.js";
import { connection } from "./server.js";
import { update } from "./view.js";

// Call `need` while preparing. The value is fetched again when its `version` changes, and the old one
// stays until then. When its `subject` changes, the old value is wrong, and goes at once.
export function resource() {
  const own = { value: undefined, error: "", isLoading: false };
  let wanted, fetched;
  own.need = (subject, version, load) => {
    subject = JSON.stringify([placeInView(), subject]);
    version = JSON.stringify([subject, version, !connection.trouble]);
    if (wanted !== subject) Object.assign(own, { value: undefined, error: "" });
    wanted = subject;
    if (fetched === version || own.isLoading) return;
    fetched = version;
    own.isLoading = true;
    load().then((value) => ({ value, error: "" }), (error) => ({ error: error.message })).then(
      (reply) => {
        Object.assign(own, wanted === subject && reply, { isLoading: false });
        if (wanted !== subject) fetched = undefined;
        update();
      },
    );
  };
  return own;
}
