"""MLflow, Label Studio, Prometheus, Alertmanager and nginx: on loopback, with no telemetry."""

import getpass
import os
import re
import secrets
import subprocess
from base64 import urlsafe_b64encode

import httpx

from tests.support.servers import ROOT, Process, answers, free_port

TOOLS = ROOT / ".tools"
EMAIL = "reviewer@example.com"


class Server(Process):
    def __init__(self, command, folder, port, health, **env):
        self.url, self.health = f"http://127.0.0.1:{port}", health
        clean = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        super().__init__(command, folder / "log", clean | {"DO_NOT_TRACK": "true"} | env, folder)

    def ready(self):
        return self.wait_for(lambda: answers(self.url + self.health), 600)


def mlflow_server(folder):
    port = free_port()
    return Server(
        [
            *(TOOLS / "mlflow/bin/mlflow", "server", "--host=127.0.0.1", f"--port={port}"),
            *("--workers=1", "--backend-store-uri=sqlite:///mlflow.db"),
        ],
        folder,
        port,
        "/health",
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_WEBHOOK_SECRET_ENCRYPTION_KEY=urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        MLFLOW_WEBHOOK_CACHE_TTL="0",
        MLFLOW_WEBHOOK_ALLOW_PRIVATE_IPS="true",
        MLFLOW_WEBHOOK_ALLOWED_SCHEMES="http,https",
    )


def alertmanager(folder, configuration):
    port = free_port()
    (folder / "alertmanager.yml").write_text(configuration)
    flags = ["--config.file=alertmanager.yml", "--storage.path=.", "--cluster.listen-address="]
    command = ["prometheus-alertmanager", *flags, f"--web.listen-address=127.0.0.1:{port}"]
    return Server(command, folder, port, "/-/ready").ready()


def prometheus(folder, configuration):
    port = free_port()
    (folder / "prometheus.yml").write_text(configuration)
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
    command = ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]
    return Server(command, folder, port, "/-/ready").ready()


def tls_proxy(folder, port, target):
    """nginx, with a certificate of its own in `certificate.pem`."""
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-keyout", "key.pem", "-out", "certificate.pem"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(make, cwd=folder, check=True, capture_output=True)
    spools = (
        f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(f"""
        user {getpass.getuser()}; daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(spools)}
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate certificate.pem; ssl_certificate_key key.pem;
                location / {{ proxy_pass {target}; }}
            }}
        }}
    """)
    command = [TOOLS / "nginx/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    return Process(command, folder / "log").wait_for((folder / "nginx.pid").exists)


class Studio(Server):
    def __init__(self, folder):
        port, self._password = free_port(), secrets.token_urlsafe()
        super().__init__(
            [
                *(TOOLS / "label-studio/bin/label-studio", "start", "--no-browser"),
                *("--internal-host=127.0.0.1", f"--port={port}", f"--data-dir={folder}"),
                *(f"--username={EMAIL}", f"--password={self._password}"),
            ],
            folder,
            port,
            "/health",
            LABEL_STUDIO_BASE_DATA_DIR=str(folder),
            COLLECT_ANALYTICS="false",
            LATEST_VERSION_CHECK="false",
            SENTRY_DSN="",
            FRONTEND_SENTRY_DSN="",
            SSRF_PROTECTION_ENABLED="false",
            TASK_API_PAGE_SIZE_MAX="100",
        )

    def sign_in(self):
        """As a person would, and make a personal access token."""
        self.http = httpx.Client(base_url=self.ready().url, timeout=120)
        page = self.http.get("/user/login/").text
        form = {"email": EMAIL, "password": self._password}
        form["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1]
        self.http.post("/user/login/", data=form)
        self.token = self.call("POST", "token/")["token"]
        return self

    def call(self, method, path, body=None):
        headers = {"X-CSRFToken": self.http.cookies.get("csrftoken", "")}
        answer = self.http.request(method, f"/api/{path}", json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def tasks(self, project):
        return self.call("GET", f"tasks/?project={project}&page_size=1000&fields=all")["tasks"]

    def annotate(self, task, label, to_name="current", **fields):
        body = {"result": result(label, to_name), **fields}
        return self.call("POST", f"tasks/{task['id']}/annotations/", body)


def result(label, to_name="current"):
    kind, value = ("choices", [label]) if isinstance(label, str) else ("number", label)
    return [{"from_name": "label", "to_name": to_name, "type": kind, "value": {kind: value}}]
