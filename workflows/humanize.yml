# Started only by the humanize-bot App, once for each turn of an agent.
name: humanize
run-name: "humanize ${{ inputs.title }} [${{ inputs.order }}]"

on:
  workflow_dispatch:
    inputs:
      order: {description: The order's id, required: true}
      ticket: {description: Lets this run read its order, required: true}
      vendor: {description: Whose key the turn needs, required: true}
      role: {description: Set if the turn takes its role's key, default: ""}
      title: {description: What the turn is, required: true}
      runner: {description: The config's runner label for this role, default: ubuntu-24.04}

permissions: {}

jobs:
  work:
    name: work
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 360
    cache-mode: none
    permissions:
      contents: read
      # id-token: write # to reach Anthropic or OpenAI by federation, with no stored key
    # environment: humanize # if the model keys are in an Environment, out of reach of the repository's own CI
    steps:
      # ---- Your own trusted steps go here: toolchains, services, registry logins. ----
      # They run before any repository code, and agents see none of their secrets. Run nothing from the loop's branch.
      # Agents get what is on PATH, the variables under `env` in .github/humanize.yml, and the paths under `read-only` below.

      # ---- End of your steps. ----
      - uses: HUMANIZE_ACTION
        with:
          step: work
          url: HUMANIZE_URL
          model-key: >-
            ${{ inputs.role == 'builder' && secrets.HUMANIZE_BUILDER_KEY
            || inputs.role == 'reviewer' && secrets.HUMANIZE_REVIEWER_KEY
            || !inputs.role && (inputs.vendor == 'anthropic' && secrets.ANTHROPIC_API_KEY
            || inputs.vendor == 'anthropic' && secrets.CLAUDE_CODE_OAUTH_TOKEN
            || inputs.vendor == 'openai' && secrets.OPENAI_API_KEY
            || inputs.vendor == 'google' && secrets.GEMINI_API_KEY) || '' }}
          model-url: >-
            ${{ inputs.role == 'builder' && vars.HUMANIZE_BUILDER_URL
            || inputs.role == 'reviewer' && vars.HUMANIZE_REVIEWER_URL
            || !inputs.role && (inputs.vendor == 'anthropic' && vars.ANTHROPIC_BASE_URL
            || inputs.vendor == 'openai' && vars.OPENAI_BASE_URL
            || inputs.vendor == 'google' && vars.GEMINI_BASE_URL) || '' }}
          model-federation: >-
            ${{ !inputs.role && (inputs.vendor == 'anthropic' && vars.ANTHROPIC_FEDERATION
            || inputs.vendor == 'openai' && vars.OPENAI_FEDERATION) || '' }}
          # read-only: | # anything else that they must read, one a line
          #   /data/samples

  deliver:
    name: deliver
    needs: work
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    cache-mode: none
    permissions:
      contents: read
      id-token: write # proves to the app which run is delivering
    steps:
      - uses: HUMANIZE_ACTION
        with:
          step: deliver
          url: HUMANIZE_URL
