shop:
  target: test
  outputs:
    test:
      type: postgres
      host: 127.0.0.1
      port: "{{ env_var('PGPORT') | as_number }}"
      user: etlog
      password: ""
      dbname: postgres
      schema: mart
      threads: 1
