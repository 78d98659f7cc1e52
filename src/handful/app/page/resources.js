// Data that a screen fetches beside the state, such as a page of rows.

import { placeInView } from "./address.js";
import { connection } from "./server.js";
import { update } from "./view.js";

// Returns a cache of one value. A screen's `prepare` calls its `need(subject, version, load)`.
// When the `version` changes, the value is fetched again, and the old one is shown meanwhile. When
// the `subject` changes, the old value would be wrong, so it is dropped at once.
export function resource() {
  const cache = { value: undefined, error: "", isLoading: false };
  let wantedSubject, fetchedVersion;
  cache.need = (subject, version, load) => {
    subject = JSON.stringify([placeInView(), subject]);
    version = JSON.stringify([subject, version, !connection.trouble]);
    if (wantedSubject !== subject) Object.assign(cache, { value: undefined, error: "" });
    wantedSubject = subject;
    if (fetchedVersion === version || cache.isLoading) return;
    fetchedVersion = version;
    cache.isLoading = true;
    function settle(result) {
      cache.isLoading = false;
      if (wantedSubject === subject) Object.assign(cache, result);
      else fetchedVersion = undefined;
      update();
    }
    load().then(
      (value) => settle({ value, error: "" }),
      (error) => settle({ error: error.message }),
    );
  };
  return cache;
}
