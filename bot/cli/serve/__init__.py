"""`humanize-bot serve`"""
