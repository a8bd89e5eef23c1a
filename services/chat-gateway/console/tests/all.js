// One process, so that the tests share their servers.

import "./access.js";
import "./picker.js";
import "./editing.js";
import "./playground.js";
import "./markup.js";
import "./sample.js";
// Last: maintenance asks the model, and would take an answer that was meant for another test.
import "./operations.js";
