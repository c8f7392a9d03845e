//! Headless Chromium, driven through ChromeDriver's WebDriver protocol.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{Child, missing, tool, wait_until};

/// WebDriver's codes for keys.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";

pub struct Browser {
    session: String,
    _driver: Child,
    _profile: TempDir,
}

/// The command's value, or the driver's error.
fn post(url: &str, parameters: &Value) -> Result<Value, Value> {
    let request = ureq::post(url).config().proxy(None).http_status_as_error(false).build();
    let mut response = request.send(parameters.to_string()).unwrap();
    let mut answer: Value = serde_json::from_reader(response.body_mut().as_reader()).unwrap();
    if response.status().is_success() { Ok(answer["value"].take()) } else { Err(answer) }
}

impl Browser {
    pub fn start() -> Option<Self> {
        let (chromium, profile) = (tool("chromium")?, TempDir::new().unwrap());
        let mut driver = Command::new(tool("chromedriver")?);
        let mut driver = Child::spawn(driver.arg("--port=0").stdout(Stdio::null()));
        let url = format!("http://127.0.0.1:{}/session", driver.wait_for_port());

        let profile_flag = format!("--user-data-dir={}", profile.path().display());
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
            "--window-size=1280,1000",
            &profile_flag,
        ];
        // Chromium refuses to run as root with its sandbox on.
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "WARNING"},
        });
        let session = post(&url, &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap();
        let session = format!("{url}/{}", session["sessionId"].as_str().unwrap());
        Some(Self { session, _driver: driver, _profile: profile })
    }

    fn command(&self, path: &str, parameters: Value) -> Result<Value, Value> {
        post(&format!("{}/{path}", self.session), &parameters)
    }

    pub fn open(&self, url: &str) {
        self.command("url", json!({"url": url})).unwrap();
    }

    pub fn back(&self) {
        self.command("back", json!({})).unwrap();
    }

    /// A command of Chromium's own protocol.
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.command("goog/cdp/execute", json!({"cmd": command, "params": parameters})).unwrap()
    }

    pub fn resize(&self, width: u32, height: u32) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 1000});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    /// `light` or `dark`.
    pub fn theme(&self, theme: &str) {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": theme}]});
        self.devtools("Emulation.setEmulatedMedia", features);
    }

    pub fn screenshot(&self, path: &Path) {
        let png = self.devtools("Page.captureScreenshot", json!({}));
        fs::write(path, BASE64_STANDARD.decode(png["data"].as_str().unwrap()).unwrap()).unwrap();
    }

    /// The serious and critical violations that axe-core finds in what is on show.
    pub fn accessibility_faults(&self) -> Option<Value> {
        let axe = "src/http/status_page/node_modules/axe-core/axe.min.js";
        if self.evaluate("typeof axe") == "undefined" {
            let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(axe));
            let source = source.ok().or_else(|| missing(axe))?;
            self.devtools("Runtime.evaluate", json!({"expression": source}));
        }
        Some(self.evaluate(
            "axe.run({resultTypes: ['violations'], preload: false}).then(({violations}) => violations
                .filter(({impact}) => impact == 'serious' || impact == 'critical')
                .flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)))",
        ))
    }

    /// Moves the mouse to a point of the window, and leaves it there.
    pub fn point_at(&self, [x, y]: [f64; 2]) {
        self.mouse(json!([{"type": "pointerMove", "x": x.round(), "y": y.round()}]));
    }

    /// Clicks whatever is under the mouse now.
    pub fn click_in_place(&self) {
        self.mouse(
            json!([{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]),
        );
    }

    fn mouse(&self, actions: Value) {
        let source = json!({"type": "pointer", "id": "mouse", "actions": actions});
        self.command("actions", json!({"actions": [source]})).unwrap();
    }

    pub fn press(&self, key: &str) {
        let actions = json!([{"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}]);
        let source = json!({"type": "key", "id": "keyboard", "actions": actions});
        self.command("actions", json!({"actions": [source]})).unwrap();
    }

    /// The left, top, width and height of the first match, in the window.
    pub fn bounds(&self, selector: &str) -> [f64; 4] {
        let bounds = format!("document.querySelector({}).getBoundingClientRect()", json!(selector));
        let bounds =
            self.evaluate(&format!("(box => [box.x, box.y, box.width, box.height])({bounds})"));
        serde_json::from_value(bounds).unwrap()
    }

    pub fn middle(&self, selector: &str) -> [f64; 2] {
        let [left, top, width, height] = self.bounds(selector);
        [left + width / 2.0, top + height / 2.0]
    }

    /// Waits until a JavaScript expression is true.
    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        wait_until(condition, || (self.evaluate(condition) == true).then_some(()));
    }

    /// The value of a JavaScript expression, awaited if it is a promise.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.command("execute/sync", json!({"script": script, "args": []})).unwrap()
    }

    /// The text of each visible match.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts =
            format!("{all}.filter(node => node.checkVisibility()).map(node => node.innerText)");
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Waits until a visible match has `expected` in it, and returns that one's text.
    #[track_caller]
    pub fn wait_for(&self, selector: &str, expected: &str) -> String {
        wait_until(&format!("{selector} shows {expected:?}"), || {
            self.texts(selector).into_iter().find(|text| text.contains(expected))
        })
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", &json!({}));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", &json!({"text": text}));
    }

    /// Tries again if a refresh replaces the element between finding it and acting on it.
    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, parameters: &Value) {
        wait_until(&format!("{selector} takes a {action}"), || {
            let query = json!({"using": "css selector", "value": selector});
            let found = self.command("element", query).ok()?;
            let element = found.as_object()?.values().next()?.as_str()?;
            self.command(&format!("element/{element}/{action}"), parameters.clone()).ok()
        });
    }

    /// The errors and warnings since the last call.
    pub fn console(&self) -> Value {
        self.command("se/log", json!({"type": "browser"})).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Killing only the driver would leave Chromium running.
        let _ = ureq::delete(&self.session).config().proxy(None).build().call();
    }
}
