// One process, so that the tests share their servers.

import "./access.js";
import "./picker.js";
import "./editing.js";
import "./playground.js";
import "./operations.js";
import "./markup.js";
import "./sample.js";
