surfaces: [cli, cowork-local]
steps:
  - skill: currency
    run: true
    expect: {output_contains: "Currency: EUR"}
