name: Humanize postmortem
description: How a loop went, and what should change. The app files one at each halt; you can file one too.
title: "Postmortem: "
labels: [humanize-postmortem]
body:
  - type: input
    id: subject
    attributes:
      label: Loop
      description: The issue that held the plan.
    validations:
      required: true
  - type: dropdown
    id: exit
    attributes:
      label: Exit
      options: [complete, cancelled, out of rounds, budget spent, stopped, blocked, unexpected failure]
    validations:
      required: true
  - type: textarea
    id: reason
    attributes:
      label: Why it ended
      description: The cause that the status comment gave.
  - type: textarea
    id: rounds
    attributes:
      label: Rounds
      description: How many in each phase, and how many after the work was accepted.
  - type: textarea
    id: criteria
    attributes:
      label: Criteria over time
      description: How many were met at each review, and which never were.
  - type: textarea
    id: claims
    attributes:
      label: Claims rejected
      description: What the builder claimed and the reviewer found untrue.
  - type: textarea
    id: findings
    attributes:
      label: Findings
      description: By priority, and what became of them.
  - type: textarea
    id: gates
    attributes:
      label: Gate firings
      description: Which gates turned a round back, and how often.
  - type: textarea
    id: cost
    attributes:
      label: Cost and time
      description: Dollars, tokens, Actions minutes and time on the clock.
  - type: dropdown
    id: pressure
    attributes:
      label: Main pressure
      description: What cost this loop the most.
      options: [review tail, convergence, scope, artifact state, evidence, nothing much]
  - type: textarea
    id: analysis
    attributes:
      label: Analysis
      description: Why it went as it did.
  - type: textarea
    id: suggestions
    attributes:
      label: Suggestions
      description: A config change, a lesson, or advice for the next plan.
