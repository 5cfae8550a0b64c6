DROP TABLE IF EXISTS seen, invoices, balances, totals;

CREATE TABLE seen (order_id text PRIMARY KEY);
CREATE TABLE invoices (id serial, order_id text, cents int, written_at timestamptz DEFAULT now());
CREATE TABLE balances (customer text PRIMARY KEY, cents int);
CREATE TABLE totals (id serial, order_id text UNIQUE, cents int, written_at timestamptz DEFAULT now());
