name: humanize-bot
description: Runs one turn of a humanize-bot loop. The workflow that `humanize-bot init` writes uses it twice.

inputs:
  step:
    description: "`work` runs the turn; `deliver` hands its result to the app. With no server, also `conduct` and `timer`."
    required: true
  url:
    description: The app's public URL. With no server, leave it out.
    default: ""
  app:
    description: With no server, the App's name as its address spells it. A turn that anyone else starts does nothing.
    default: ""
  app-id:
    description: For `conduct`, the App's id.
    default: ""
  app-key:
    description: For `conduct`, the App's private key.
    default: ""
  model-key:
    description: The key of the turn's vendor. It stays with the supervisor.
    default: ""
  model-url:
    description: A gateway to use in place of the vendor's own address.
    default: ""
  model-federation:
    description: With no key, the ids by which the vendor takes this job's OIDC token, as `NAME=VALUE` pairs.
    default: ""
  isolation:
    description: "`user` runs agents and repository code unprivileged. With `none` they can take the job's secrets."
    default: user
  user:
    description: A user of the runner to run them as, for its devices and data. By default each role gets a new one.
    default: ""
  read-only:
    description: Paths that they may read besides the system and the toolchains on PATH, such as data. One a line.
    default: ""
  github-token:
    description: A token that can read the repository, and its submodules.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        HUMANIZE_LOCK: ${{ inputs.step == 'conduct' && 'conductor' || 'python' }}
        HUMANIZE_VENDOR: ${{ inputs.step == 'work' && github.event.inputs.vendor || 'none' }}
        HUMANIZE_ISOLATES: ${{ inputs.step == 'work' && inputs.isolation != 'none' }}
        HUMANIZE_FETCH_TOKEN: ${{ inputs.step == 'work' && inputs.github-token || '' }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    # By pattern, so that no artifact is no error. A failed download still is one, and `deliver` is then run again.
    - name: Download the work
      if: inputs.step == 'deliver'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: humanize-work
        merge-multiple: true
        path: ${{ runner.temp }}/humanize/artifact

    - name: Run
      shell: bash
      env:
        HUMANIZE_STEP: ${{ inputs.step }}
        HUMANIZE_URL: ${{ inputs.url }}
        HUMANIZE_APP: ${{ inputs.app }}
        HUMANIZE_APP_ID: ${{ inputs.app-id }}
        HUMANIZE_APP_KEY: ${{ inputs.app-key }}
        HUMANIZE_MODEL_KEY: ${{ inputs.model-key }}
        HUMANIZE_MODEL_URL: ${{ inputs.model-url }}
        HUMANIZE_MODEL_FEDERATION: ${{ inputs.model-federation }}
        HUMANIZE_ISOLATION: ${{ inputs.isolation }}
        HUMANIZE_USER: ${{ inputs.user }}
        HUMANIZE_READ_ONLY: ${{ inputs.read-only }}
        HUMANIZE_SERVICES: ${{ toJSON(job.services) }}
        HUMANIZE_GITHUB_TOKEN: ${{ inputs.github-token }}
        HUMANIZE_ARTIFACT: ${{ runner.temp }}/humanize/artifact
        HUMANIZE_OBJECTS: ${{ runner.temp }}/humanize/history.git
        HUMANIZE_CLI: ${{ runner.temp }}/humanize/cli
      run: |
        PATH="$HUMANIZE_CLI/node_modules/.bin:$PATH"
        [ "$HUMANIZE_STEP" != conduct ] || exec "$RUNNER_TEMP/humanize/venv/bin/python" -I -m bot.conductor
        exec "$RUNNER_TEMP/humanize/venv/bin/python" -I -m action "$HUMANIZE_STEP"

    # A run that does not own the order leaves no file, and so replaces nothing.
    - name: Upload the work
      if: always() && inputs.step == 'work'
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: humanize-work
        path: ${{ runner.temp }}/humanize/artifact
        if-no-files-found: ignore
        retention-days: 30

    # With no server, the conductor reads this once the run has ended.
    - name: Upload the result
      if: inputs.step == 'deliver' && inputs.url == ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: humanize-result
        path: ${{ runner.temp }}/humanize/result
        if-no-files-found: ignore
        overwrite: true
        retention-days: 30
