"""What the app and its jobs both need: plans, config, orders, answers, facts and the gates. No I/O."""
