"""Tells the usual tools where the gate is."""

from collections.abc import Mapping

_MAVEN_PROXY = (
    "<proxy><id>{0}</id><protocol>{0}</protocol><host>127.0.0.1</host><port>{1}</port>"
    "<nonProxyHosts>localhost|127.*</nonProxyHosts></proxy>"
)


def variables(port: int, given: Mapping[str, str]) -> dict[str, str]:
    """The variables to lay over those `given`. Node's `fetch`, Yarn 2 and the JVM each need their own."""
    url, direct = f"http://127.0.0.1:{port}", "localhost,127.0.0.1,::1"
    usual = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
    java = [f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
    return {
        **usual,
        **{name.upper(): value for name, value in usual.items()},
        "NODE_USE_ENV_PROXY": "1",
        "YARN_HTTP_PROXY": url,
        "YARN_HTTPS_PROXY": url,
        "JAVA_TOOL_OPTIONS": " ".join([given.get("JAVA_TOOL_OPTIONS", ""), *java]).strip(),
    }


def files(port: int) -> dict[str, str]:
    """The files to put in HOME. Maven heeds neither the variables nor the JVM's properties."""
    proxies = "".join(_MAVEN_PROXY.format(scheme, port) for scheme in ("http", "https"))
    return {".m2/settings.xml": f"<settings><proxies>{proxies}</proxies></settings>\n"}
