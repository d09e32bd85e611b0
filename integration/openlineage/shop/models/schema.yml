version: 2
sources:
  - name: raw
    tables:
      - name: customers
      - name: payments
models:
  - name: lifetime
    config:
      meta:
        owner: finance
exposures:
  - name: best_customers
    type: dashboard
    url: https://bi.example.com/best-customers
    owner:
      name: sales
    depends_on:
      - ref('lifetime')
