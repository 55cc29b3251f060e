statement ok
CREATE TABLE t (id BIGINT, g VARCHAR, n BIGINT, d DECIMAL(9,2), w DECIMAL(30,4), f DOUBLE, s VARCHAR, b BOOLEAN,
  day DATE, span INTERVAL)

statement ok
INSERT INTO t VALUES
  (1, 'a', 7, 1.25, 100000000000.5, 0.5, 'pear', true, '2024-01-01', '1 month'),
  (2, 'a', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (3, 'a', -3, -8.10, -2.0001, 4.25, 'fig', false, '2024-01-04', '3 days'),
  (4, 'a', 7, 3.33, 7, -1.5, 'say "hi"', true, '2023-12-25', '5 hours'),
  (5, 'a', 12, 0.07, 19.25, 9, 'fig', true, '2024-03-01', '2 days 1 hour'),
  (6, 'a', 5, 44.00, 3, 2.75, '', true, '2024-01-05', '10 days'),
  (7, 'b', 4, 2.50, 1, 3, 'kiwi', true, '2020-02-29', '1 year'),
  (8, 'c', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (9, NULL, 2, 1.00, 2, 1, 'lime', false, '2024-01-01', '1 day'),
  (10, NULL, 2, 1.05, 5, 8, 'date', false, '2024-01-02', '2 days')
