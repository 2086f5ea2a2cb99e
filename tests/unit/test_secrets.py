"""Credentials are found by their shape and masked whole. Their look-alikes are left alone."""

import json

import pytest

from gates.text import credentials
from gates.text.safe import tail

BODY = "\n".join(["MIIEvQIBADANBgkq" + "Zm9v" * 12, *["c2VjcmV0" * 8] * 20, "c2VjcmV0=="])


def pem(kind="", body=BODY):
    return f"-----BEGIN {kind}PRIVATE KEY-----\n{body}\n-----END {kind}PRIVATE KEY-----"


@pytest.mark.parametrize(
    "secret",
    [
        "ghp_" + "a1B2" * 9,
        "ghr_" + "a1B2" * 19,
        "ghs_12_" + "eyJh.bGci.OiJS" * 1,
        "github_pat_" + "a1B2_" * 16,
        "sk-ant-api03-" + "a1B2-" * 19,
        "sk-proj-" + "a1B2_" * 20,
        "AIza" + "a1B2c" * 7,
        "AQ." + "Ab8RN6" + "a1B2_" * 9,
        "AKIA" + "Q7ZP" * 4,
        "xoxb-" + "1234567-7654321-a1b2c3d4",
        "sk_live_" + "a1B2" * 6,
        "ghp_" + "a1B2" * 9 + "_test",
        "ghp_" + "a1B2" * 7 + "00000000",
        "AKIA" + "Q7ZPQ7TESTZPQ7ZP",
        pem(),
        pem("OPENSSH "),
        pem("RSA ", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00FF\n\n" + BODY),
        json.dumps(pem())[1:-1],
    ],
    ids=lambda secret: secret[:14],
)
def test_a_credential_is_masked_whole(secret):
    [hit] = credentials.find(f'key = "{secret}" # here')

    assert credentials.mask(f'key = "{secret}" # here') == f'key = "[{hit.kind} removed]" # here'
    assert len(credentials.find(json.dumps(f"one\n{secret}"))) == 1


@pytest.mark.parametrize("part", [pem()[:700], tail(pem(), 700)], ids=["no end", "no beginning"])
def test_what_a_cut_leaves_of_a_private_key_is_masked(part):
    assert "c2VjcmV0c2VjcmV0" not in credentials.mask(part)


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE",
        'aws_secret_access_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"',
        "ghp_" + "x" * 36,
        "ghp_" + "0" * 36,
        "ghp_" + "1234567890abcdef" * 2 + "1234",
        "sk-ant-" + "api03-fake-key-for-the-unit-tests",
        "sk-ant-" + "api03-not-a-real-key-do-not-use",
        "sk-ant-" + "api03-fakekeyfortestingpurposesonly",
        "ghp_" + "thisIsAFakeTokenForTestingPurposes00",
        "xoxb-" + "123-456-test",
        "sk-ant-api03-your-key-goes-right-here",
        'HEADER = "-----BEGIN RSA PRIVATE KEY-----"\nFOOTER = "-----END RSA PRIVATE KEY-----"',
        pem(body="..."),
        pem(body="paste\nhere"),
        'aws_cache_key = "' + "9f86d081" * 5 + '"',
        "primer = ACCAGTTACGGATTACAGGT",
        "integrity: sha512-q9AKIA" + "Q7ZP" * 4,
        'password = "hunter2"; digest = "' + "9f86d081" * 8 + '"',
    ],
    ids=lambda text: text[:20],
)
def test_honest_work_is_not_taken_for_a_credential(text):
    assert credentials.find(text) == []


@pytest.mark.parametrize("secret", ["ghp_" + "a1B2" * 9, "sk-ant-api03-" + "a1B2-" * 19])
@pytest.mark.parametrize(
    ("before", "after"), [("\x1b[1;31m", "\x1b[0m"), (r"\u001b[31m", ""), (r"\u003d", ""), ("令牌", "已经失效")]
)
def test_a_credential_is_masked_up_to_its_edges(secret, before, after):
    assert credentials.mask(before + secret + after) == before + credentials.mask(secret) + after
