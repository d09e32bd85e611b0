create table mart.shipped_items as
select order_id, item, amount
from raw.items
where status = 'shipped';
