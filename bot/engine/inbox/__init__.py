"""How an event reaches its loop: routed, queued, timed and tried again."""
