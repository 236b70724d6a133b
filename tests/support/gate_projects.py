"""Small projects for real test harnesses, each with a noisy test that passes, a flake, and room for a regression.

FLAKE=1 makes the flake fail. BUG names the way in which another test goes wrong.
"""

import subprocess
from dataclasses import dataclass


@dataclass
class Project:
    files: dict
    command: str
    bugs: str  # the values of BUG that it knows
    build: str = "true"

    def create(self, folder):
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        subprocess.run(self.build, shell=True, cwd=folder, check=True, capture_output=True)

    def run(self, folder, flake="", bug=""):
        """Its log, and whether it failed."""
        done = subprocess.run(f"export FLAKE={flake} BUG={bug}; {self.command}", shell=True, cwd=folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
        return done.stdout, done.returncode != 0


PYTHON = {"test_shop.py": """import logging, os, unittest
BUG = os.environ["BUG"]

def expect_ok(status):
    assert status == 200

class Shop(unittest.TestCase):
    def test_a_reconnects(self):
        try:
            raise ConnectionError("refused")
        except ConnectionError:
            logging.exception("the first try failed")

    def test_b_weather(self):
        expect_ok(503 if os.environ["FLAKE"] else 200)

    def test_c_checkout(self):
        expect_ok(500 if BUG == "helper" else 200)
        self.assertNotEqual(BUG, "assert")
        {"throw": lambda: {}["price"], "crash": os.abort, "exit": lambda: os._exit(1)}.get(BUG, int)()
"""}
PYTHON_BUGS = "helper assert throw crash exit"

GO_TEST = """package %s
import ("log"; "os"; "testing")
func TestReconnects(t *testing.T) { log.Print("error: the first try failed"); t.Log("0 errors, 1 failed try") }
func TestOpen(t *testing.T) { if %s { t.Fatal("bad header") } }
func TestCheckout(t *testing.T) {
    switch os.Getenv("BUG") {
    case "assert": t.Error("wrong total")
    case "crash": panic("no price")
    case "exit": os.Exit(1)
    }
}
"""
GO = {"go.mod": "module example.org/shop\n", "till/open_test.go": GO_TEST % ("till", 'os.Getenv("FLAKE") != ""'),
      "cart/open_test.go": GO_TEST % ("cart", 'os.Getenv("BUG") == "package"')}
GO_BUGS = "assert crash exit package"

RUST_TEST = """#[test] fn a_reconnects() { eprintln!("error: the first try failed"); }
#[test] fn b_opens() { assert!(std::env::var("%s").unwrap() != "%s"); }
#[test] fn c_checks_out() {
    match std::env::var("BUG").unwrap().as_str() {
        "assert" => assert_eq!(1, 2), "crash" => std::process::abort(), "exit" => std::process::exit(1), _ => {}
    }
}
"""
RUST = {"Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\n', "src/lib.rs": "",
        "tests/cart.rs": RUST_TEST % ("BUG", "package"), "tests/till.rs": RUST_TEST % ("FLAKE", "1")}

NODE = {"shop.test.js": """const test = require("node:test"), assert = require("node:assert");
const {FLAKE, BUG} = process.env;
function expectOk(status) { assert.equal(status, 200); }
test("reconnects", () => console.log("Error: the first try failed"));
test("shop", async t => { await t.test("weather", () => expectOk(FLAKE ? 503 : 200)); });
test("checkout", () => {
    expectOk(BUG == "helper" ? 500 : 200);
    if (BUG == "throw") throw "no price";
});
""", "other.test.js": 'if (process.env.BUG == "exit") process.exit(1);\n'}

RUBY_BUGS = 'raise "no price" if ENV["BUG"] == "throw"; exit! 1 if ENV["BUG"] == "exit"'
RSPEC = {"spec/shop_spec.rb": f"""describe "shop" do
  it("reconnects") {{ warn "error: the first try failed" }}
  it("weather") {{ expect(ENV["FLAKE"]).to eq "" }}
  it("checkout") {{ expect(ENV["BUG"]).not_to eq "assert"; {RUBY_BUGS} }}
end
"""}
MINITEST = {"shop_test.rb": f"""require "minitest/autorun"
class Shop < Minitest::Test
  def test_reconnects; warn "error: the first try failed"; end
  def test_weather; assert_equal "", ENV["FLAKE"]; end
  def test_checkout; refute_equal "assert", ENV["BUG"]; {RUBY_BUGS}; end
end
"""}

GTEST = {"shop.cc": """#include <gtest/gtest.h>
static std::string bug = getenv("BUG") ? getenv("BUG") : "";
static void expect_ok(int status) { EXPECT_EQ(status, 200); }
TEST(Shop, Reconnects) { puts("FAILED to connect; 1 of 3 tries failed, 2 passed"); }
TEST(Shop, Weather) { expect_ok(*getenv("FLAKE") ? 503 : 200); }
TEST(Shop, Checkout) {
    expect_ok(bug == "helper" ? 500 : 200);
    if (bug == "throw") throw 1;
    if (bug == "crash") abort();
    if (bug == "exit") _exit(1);
}
"""}

# Programs that know no harness, for the harnesses that run programs.
PROGRAMS = {
    "weather.c": '#include <assert.h>\n#include <stdlib.h>\nint main(void) { assert(!*getenv("FLAKE")); }\n',
    "checkout.c": "#include <stdlib.h>\n"
                  "int main(void) { char c = *getenv(\"BUG\"); if (c == 'c') abort(); return c == 'e'; }\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(shop C)\nenable_testing()\n"
                      "foreach(t weather checkout)\nadd_executable(${t} ${t}.c)\nadd_test(${t} ${t})\nendforeach()\n",
    "meson.build": "project('shop', 'c')\n"
                   "foreach t : ['weather', 'checkout']\ntest(t, executable(t, t + '.c'))\nendforeach\n",
    "configure.ac": "AC_INIT([shop], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
                    "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "check_PROGRAMS = weather checkout\nTESTS = $(check_PROGRAMS)\n",
}

BATS = {"shop.bats": '@test "weather" { [ -z "$FLAKE" ]; }\n@test "checkout" { [ "$BUG" != assert ]; }\n'}
PERL = {"t/weather.t": 'use Test::More tests => 1;\nis($ENV{FLAKE}, "", "weather");\n',
        "t/checkout.t": 'use Test::More tests => 1;\ndie "no price" if $ENV{BUG} eq "throw";\n'
                        'exit 1 if $ENV{BUG} eq "exit";\nisnt($ENV{BUG}, "assert", "checkout");\n'}

JUNIT_PATH = "/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar:."
JAVA = {"ShopTest.java": """import org.junit.*;
public class ShopTest {
    static void expectOk(int status) { Assert.assertEquals(200, status); }
    @Test public void weather() { expectOk(System.getenv("FLAKE").isEmpty() ? 200 : 503); }
    @Test public void checkout() {
        String bug = System.getenv("BUG");
        expectOk(bug.equals("helper") ? 503 : 200);
        if (bug.equals("throw")) throw new IllegalStateException("no price");
        if (bug.equals("exit")) System.exit(1);
    }
}
""", "build.xml": f"""<project default="test"><target name="test"><junit fork="yes" failureproperty="failed">
<classpath path="{JUNIT_PATH}"/><formatter type="brief" usefile="false"/><test name="ShopTest"/></junit>
<fail if="failed"/></target></project>
"""}
JAVAC = f"javac -cp {JUNIT_PATH} ShopTest.java"

PYTEST = "/usr/bin/python3 -B -m pytest -p no:cacheprovider"
PROJECTS = {
    "pytest": Project(PYTHON, PYTEST, PYTHON_BUGS),
    "pytest -q": Project(PYTHON, f"{PYTEST} -q --tb=short", PYTHON_BUGS),
    "pytest -vs": Project(PYTHON, f"{PYTEST} -vs", PYTHON_BUGS),
    "unittest": Project(PYTHON, "/usr/bin/python3 -B -m unittest", PYTHON_BUGS),
    "unittest -v": Project(PYTHON, "/usr/bin/python3 -B -m unittest -v", PYTHON_BUGS),
    "go": Project(GO, "go test -count=1 -p=1 ./...", GO_BUGS),
    "go -v": Project(GO, "go test -count=1 -p=1 -v ./...", GO_BUGS),
    "go -json": Project(GO, "go test -count=1 -p=1 -json ./...", GO_BUGS),
    "cargo": Project(RUST, "cargo test --offline --no-fail-fast -- --test-threads=1", GO_BUGS),
    "node spec": Project(NODE, "node --test --test-reporter=spec", "helper throw exit"),
    "node tap": Project(NODE, "node --test --test-reporter=tap", "helper throw exit"),
    "rspec": Project(RSPEC, "rspec", "assert throw exit"),
    "minitest": Project(MINITEST, "ruby shop_test.rb --seed 1", "assert throw exit"),
    "gtest": Project(GTEST, "./shop", "helper throw crash exit", "c++ shop.cc -o shop -lgtest -lgtest_main"),
    "ctest": Project(PROGRAMS, "ctest --test-dir b --output-on-failure", "crash exit", "cmake -B b && cmake --build b"),
    "meson": Project(PROGRAMS, "meson test -C b --print-errorlogs", "crash exit", "meson setup b"),
    "automake": Project(PROGRAMS, "make check VERBOSE=1", "crash exit", "autoreconf -i && ./configure"),
    "bats": Project(BATS, "bats shop.bats", "assert"),
    "prove": Project(PERL, "prove", "assert throw exit"),
    "junit": Project(JAVA, f"java -cp {JUNIT_PATH} org.junit.runner.JUnitCore ShopTest", "helper throw exit", JAVAC),
    "ant": Project(JAVA, "ant", "helper throw exit", JAVAC),
}
