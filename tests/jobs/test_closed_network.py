"""Ordinary projects need no setting behind the gate, and only the default branch teaches it a host."""

import json
import os
import shutil
from urllib.parse import urlsplit

import pytest

from tests.harness import builds
from tests.harness.postgres import postgres
from tests.harness.registry import INDEX, Registry
from tests.harness.tools import debian_program

BOTH = ["files.example.test", "index.example.test"]
PARENT = "<parent><groupId>test</groupId><artifactId>greeting</artifactId><version>1</version><relativePath/></parent>"
REPOSITORY = f"<repositories><repository><id>central</id><url>{INDEX}/maven</url></repository></repositories>"
PROJECTS = {  # the files, `setup`, `verify`, and the hosts that they need
    "pip": (
        {},
        f"/usr/bin/pip install --isolated --user --break-system-packages --cert ca.pem -i {INDEX}/simple greeting",
        "/usr/bin/python3 -c 'import greeting'",
        BOTH,
    ),
    "npm": (
        {"package.json": "{}", ".npmrc": f"registry={INDEX}/npm\ncafile=ca.pem\naudit=false\nupdate-notifier=false\n"},
        "npm install --no-save greeting",
        """node -e 'require("greeting")'""",
        BOTH,
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\ngreeting = "1"\n',
            "src/lib.rs": "extern crate greeting; pub use greeting::WORD;\n",
            ".gitignore": "target\nCargo.lock\n",
            ".cargo/config.toml": '[source.crates-io]\nreplace-with = "ours"\n[source.ours]\n'
            f'registry = "sparse+{INDEX}/cargo/"\n[http]\ncainfo = "ca.pem"\n',
        },
        "true",
        "cargo check",
        BOTH,
    ),
    "mvn": (
        {
            "pom.xml": f"<project><modelVersion>4.0.0</modelVersion>{PARENT}<artifactId>app</artifactId>{REPOSITORY}"
            "</project>"
        },
        "keytool -importcert -noprompt -file ca.pem -keystore ~/trust -storepass public",
        'MAVEN_OPTS="-Djavax.net.ssl.trustStore=$HOME/trust -Djavax.net.ssl.trustStorePassword=public" mvn -B validate',
        BOTH[1:],
    ),
}


def fetch(host):
    return f"""/usr/bin/python3 -c 'import urllib.request as r; r.urlopen("http://{host}/")'"""


@pytest.fixture
def registry(jobs, tmp_path):
    jobs.isolate()
    registry = Registry(tmp_path)
    jobs.environ |= registry.environ
    yield registry
    registry.stop()


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_project_gets_its_packages_with_no_setting(jobs, registry, tool):
    files, setup, verify, hosts = PROJECTS[tool]
    program = shutil.which(tool) or pytest.skip(f"needs {tool}, which .ci/install-tools installs")
    jobs.environ |= {"PATH": f"{os.path.dirname(program)}:{jobs.environ['PATH']}", "HOME": os.environ["HOME"]}  # noqa: PTH120
    jobs.commit(files | {"ca.pem": registry.certificate})
    jobs.commit({"calc.py": "total = 1\n"})

    report = jobs.review(setup=setup, verify=verify, test_old_code=False)

    assert report.verify and not report.failed_commands, (report.failure, report.verify)
    assert report.learned.hosts == hosts and report.refused == []


def test_a_service_of_the_workflow_is_reached_on_its_port(jobs, registry):
    debian_program("psql")
    with postgres() as url:
        query = f"psql {url} -Atc 'select 6 * 7' | grep 42"
        assert jobs.review(verify=query).failed_commands

        jobs.environ["HUMANIZE_SERVICES"] = json.dumps({"db": {"ports": {"5432": str(urlsplit(url).port)}}})
        assert [run.exit_code for run in jobs.review(verify=query).verify] == [0]


def test_the_builder_gets_the_learned_hosts_and_is_told_of_them_and_of_a_refusal(jobs, registry):
    jobs.commit({"check.sh": fetch("known.test")})
    edit = builds({"check.sh": fetch("new.test")}, shell=fetch("known.test"))

    report = jobs.build(edit, verify="sh check.sh")

    assert "to these hosts: known.test" in jobs.agents.prompt("build", 0)
    assert "network refused: new.test" in jobs.agents.prompt("build")
    assert report.learned.hosts == ["known.test"] and report.refused == ["new.test"]
    assert "new.test" not in registry.asked


def test_a_list_is_learned_again_when_its_commands_change_or_are_refused_and_not_otherwise(jobs, registry):
    jobs.commit({"check.sh": fetch("known.test")})
    learned = jobs.review(verify="sh check.sh").learned
    jobs.order["learned"] = [learned]

    assert jobs.review(verify="sh check.sh").learned is None
    assert jobs.review(verify=fetch("other.test")).learned.hosts == ["other.test"]

    jobs.order["learned"] = [learned.model_copy(update={"hosts": ["outdated.test"]})]
    report = jobs.review(verify="sh check.sh")
    assert report.learned.hosts == ["known.test"] and not (report.failed_commands or report.refused)


@pytest.mark.parametrize("config", [{"network": "open"}, {"network": "*.test"}, {"mcp_servers": "http://new.test/mcp"}])
def test_the_config_opens_a_host(jobs, registry, config):
    if url := config.get("mcp_servers"):
        config = {"mcp_servers": {"docs": {"url": url}}}

    report = jobs.build(builds(shell=fetch("new.test")), **config)

    assert not (report.failure or report.refused) and registry.asked == ["new.test"]
