"""Sends signed webhooks over open connections, using as little of the machine as it can."""

import asyncio
import json
import re
import time
import uuid

from bot.sandbox.state.hooks import sign

# GitHub's payloads are mostly links; these bring ours to the 12 kB of a real `issues` event.
LINKS = {f"link_{n}_url": f"https://github.invalid/repos/example/project/some/path/{n}{{/number}}" for n in range(130)}


class Hook:
    def __init__(self, story, event, **payload):
        repo = story.repo
        about = {"repository": repo.json | LINKS, "installation": {"id": repo.installation}}
        self.body = json.dumps(about | {"sender": story.maintainer.user} | payload).encode()
        self.head = (
            f"POST /webhook HTTP/1.1\r\nHost: app\r\nContent-Type: application/json\r\nX-GitHub-Event: {event}\r\n"
            f"Content-Length: {len(self.body)}\r\n"
            f"X-Hub-Signature-256: {sign(story.world.hub.app.webhook_secret, self.body)}\r\n"
        )

    async def send(self, link, status):
        reader, writer = link
        guid = str(uuid.uuid4())
        writer.write(f"{self.head}X-GitHub-Delivery: {guid}\r\n\r\n".encode() + self.body)
        head = await reader.readuntil(b"\r\n\r\n")
        length = re.search(rb"content-length: (\d+)", head)
        body = await reader.readexactly(int(length[1])) if length else b""
        assert int(head.split()[1]) == status, head + body
        return guid


def edit(story):
    return Hook(story, "issues", action="edited", issue=story.repo.issues[story.number])


def flood(port, hook, seconds, connections=32):
    """Requests a second, with each connection sending as fast as it is answered."""

    async def keep_sending():
        link, sent = await asyncio.open_connection("127.0.0.1", port), 0
        while not sent or time.monotonic() < started + seconds:
            await hook.send(link, 204)
            sent += 1
        link[1].close()
        return sent

    async def together():
        return sum(await asyncio.gather(*(keep_sending() for _ in range(connections))))

    started = time.monotonic()
    return asyncio.run(together()) / (time.monotonic() - started)


def steadily(port, hooks, per_second):
    """Each one's wait, by its id. It is counted from when it was due, and none waits for an earlier one's answer."""

    async def send(due, hook):
        await asyncio.sleep(due - time.monotonic())
        link = await asyncio.open_connection("127.0.0.1", port)
        guid = await hook.send(link, 202)
        link[1].close()
        return guid, time.monotonic() - due

    async def together():
        start = time.monotonic() + 0.5
        return dict(await asyncio.gather(*(send(start + n / per_second, hook) for n, hook in enumerate(hooks))))

    return asyncio.run(together())
