//! Headless Chromium, driven through ChromeDriver's WebDriver protocol.

use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{Child, tool, wait_until};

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
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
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

    pub fn resize(&self, width: u32, height: u32) {
        let params =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": true});
        let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params});
        self.command("goog/cdp/execute", command).unwrap();
    }

    /// The value of a JavaScript expression, awaited if it is a promise.
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return {expression}");
        self.command("execute/sync", json!({"script": script, "args": []})).unwrap()
    }

    /// The text of each visible match.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!("{all}.filter(it => it.checkVisibility()).map(it => it.innerText)");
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
