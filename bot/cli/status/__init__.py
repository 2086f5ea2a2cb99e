"""`humanize-bot status` and `humanize-bot stats`"""
