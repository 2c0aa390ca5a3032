surfaces: [cli, cowork-local]
steps:
  - skill: sprint
    run: true
    expect: {output_contains: "Sprint 2"}
