"""The prover, as a client of the server sees it."""

from tests.helpers.client import FULL_CAPABILITIES, URI, wait_until

REFRESHES = {"codeLens": {"refreshSupport": True}, "inlayHint": {"refreshSupport": True}}
CAPABILITIES = FULL_CAPABILITIES | {
    "workspace": FULL_CAPABILITIES["workspace"] | REFRESHES,
    "experimental": {"irlsCommands": ["irls.run", "irls.debug"]},
}
PENDING = "proving…"
#: It is right, and no solver shows that in minutes.
HARD = """\
define i64 @src_hard(i64 noundef %x, i64 noundef %y) {
  %r = urem i64 %x, %y
  ret i64 %r
}
define i64 @tgt_hard(i64 noundef %x, i64 noundef %y) {
  %q = udiv i64 %x, %y
  %m = mul i64 %q, %y
  %r = sub i64 %x, %m
  ret i64 %r
}
"""


def solvers(client):
    return client.workers("irls.prover.solving.host:Host")


def busy_solver(client):
    """It waits until one has done more work than its start takes."""
    wait_until(lambda: any(each.cpu_times().user > 1.5 for each in solvers(client)))
    return solvers(client)[0]


def pair_lenses(client, uri=URI):
    return [each["command"] for each in client.ask("codeLens", uri=uri) if "data" not in each]


def titles(client, uri=URI):
    return [each["title"] for each in pair_lenses(client, uri) if not each["command"]]


def await_refresh(client, feature="codeLens"):
    client.wait_for(lambda message: message.get("method") == f"workspace/{feature}/refresh")


def verdicts(client, uri=URI):
    """As an editor gets them: it asks again only when it is told to."""
    while PENDING in (found := titles(client, uri)):
        await_refresh(client)
    return [each.partition(":")[0] for each in found]
