"""Size limits, set well above real use."""

WEBHOOK_BYTES = 25 * 2**20  # GitHub sends nothing larger
PLAN_BYTES = 2 * 2**20
ANSWER_BYTES = 2 * 2**20
RESULT_BYTES = 32 * 2**20  # an answer with its diff facts
FILE_BYTES = 100 * 2**20  # GitHub refuses a push with a larger file
BUNDLE_BYTES = 200 * 2**20
PATCH_BYTES = 20_000  # for protected paths. It and the command that holds it must fit in one comment
REQUEST_BYTES = 2**20  # of any other request to the app
TRANSCRIPT_BYTES = 5 * 2**20  # of one turn
TRANSCRIPT_TEXT_CHARS = 4000  # of one message, or of one tool's input or output
LOG_CHARS = 6000
FEEDBACK_CHARS = 12000
