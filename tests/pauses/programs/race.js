// The race of race.py. Node's pool of threads does the writing.
const fs = require("fs"), os = require("os");

const path = fs.mkdtempSync(os.tmpdir() + "/race") + "/value";
fs.write(fs.openSync(path, "w"), "42", () => {});
let tries = 0;
const timer = setInterval(() => {
  if (fs.statSync(path).size) {
    clearInterval(timer);
  } else if (++tries === 4) {
    console.log("FAIL: the value is missing");
    process.kill(process.pid, "SIGKILL");
  }
}, 1);
