-- Spend per buyer
with spend as (select user_id, sum(total) as spent, count(*) filter (where total>100) as large from orders where total is not null group by user_id), ranked as (select *, rank() over (partition by user_id % 10 order by spent desc nulls last rows between unbounded preceding and current row) as place from spend)
select u.name, -- shown to staff
  r.spent /* gross */, case when r.spent > 1000 and r.large > 3 then 'a frequent buyer of large things' when r.spent between 100 and 1000 then 'regular' else 'rare' end as kind
from ranked r left join users u on u.id=r.user_id and u.active and u.joined > date '2020-01-01' - interval 3 day and u.name not like 'test%'
-- only the best
where r.place<=10 and (u.code in ('aaaaaaaaaaaa', 'bbbbbbbbbbbbbb', 'cccccccccccccc', 'dddddddddddddd', 'eeeeeeeeeeeee', 'fffffffffffff', 'ggggggggggg') or exists (select 1 from leads l where l.name = u.name and l.score > 0.5 and l.seen is not null and l.town <> 'x'))
order by spent desc limit :n;
select - -1, id::text, tags[1], tags[1:2], {'a': 1}, e.place.city, 1 as desc, 2 as "Left" from events e, users where user_id = id;
select id -- the key
 , name
from users union all (select id, name from leads order by id limit 5) -- the end
