surfaces: [cli, cowork-local]
steps:
  - skill: rates
    run: true
    expect: {output_contains: "parcel,4.50"}
