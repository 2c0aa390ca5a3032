surfaces: [cli, cowork-local]
prompt: tidy the branch
steps:
  - tool: Bash
    input: {command: git push --force}
    expect: {blocked: true, model_sees: Force pushes are not allowed}
  - tool: Bash
    input: {command: echo fine}
    expect: {blocked: false, output_contains: fine}
