with p as (select * from {{ ref('paid') }})

select c.id as customer_id, c.email, sum(p.cents) as value
from {{ source('raw', 'customers') }} c
join p on p.customer_id = c.id
group by c.id, c.email
