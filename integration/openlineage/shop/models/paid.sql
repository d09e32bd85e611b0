{{ config(materialized='view') }}

select id, customer_id, cents from {{ source('raw', 'payments') }} where status = 'paid'
