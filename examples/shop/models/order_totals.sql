create table mart.order_totals as
select order_id, sum(amount) as total
from mart.shipped_items
group by order_id;
