-- Indexes, searches and summarises the orders in the table `raw`.
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, month INTEGER, item TEXT, price INTEGER, note TEXT);
INSERT INTO orders SELECT * FROM raw;
DROP TABLE raw;
CREATE INDEX by_customer ON orders (customer, month);
CREATE VIRTUAL TABLE notes USING fts5 (note);
INSERT INTO notes (rowid, note) SELECT id, note FROM orders WHERE month <= 4;

SELECT count(*), sum(rowid) FROM notes WHERE notes MATCH 'kamo* OR rushi*';
SELECT customer, sum(price), length(json_group_array(json_object('item', item, 'note', upper(note))))
  FROM orders GROUP BY customer ORDER BY 2 DESC, 1 LIMIT 20;
SELECT month, max(running) FROM (SELECT month, sum(price) OVER (PARTITION BY customer ORDER BY id) AS running FROM orders)
  GROUP BY month;
UPDATE orders SET note = replace(note, 'ka', 'kaka') WHERE price % 3 = 0;
DELETE FROM orders WHERE price % 5 = 0;
SELECT count(*), sum(length(note)) FROM orders;
PRAGMA integrity_check;
