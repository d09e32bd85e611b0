-- # Old outer joins and functions
SELECT e.empno, NVL(d.dname, q'[it's none]') dname, DECODE(e.job, 'A', e.sal, 0) pay, emp_seq.NEXTVAL n, ROWNUM r,
  MAX(e.sal) KEEP (DENSE_RANK FIRST ORDER BY e.hired) OVER (PARTITION BY e.deptno) top
FROM scott.emp e, dept@remote d WHERE e.deptno = d.deptno (+) AND e.hired > SYSDATE - 7
--> select
-->   EMPNO <- SCOTT.EMP.EMPNO
-->   DNAME <- DEPT@remote.DNAME
-->   PAY <- SCOTT.EMP.JOB SCOTT.EMP.SAL
-->   N <-
-->   R <-
-->   TOP <- (DEPT@remote#2.DEPTNO) SCOTT.EMP#2.DEPTNO SCOTT.EMP#2.HIRED SCOTT.EMP#2.SAL
-->   all <- (DEPT@remote.DEPTNO) (SCOTT.EMP.DEPTNO) (SCOTT.EMP.HIRED)
-->   from SCOTT.EMP EMPNO=EMPNO
-->   from DEPT@remote DEPTNO=SCOTT.EMP.DEPTNO
-->   from SCOTT.EMP#2 DEPTNO=SCOTT.EMP.DEPTNO
-->   from DEPT@remote#2 DEPTNO=SCOTT.EMP#2.DEPTNO

-- # A hierarchy
SELECT empno, LEVEL depth, SYS_CONNECT_BY_PATH(ename, '/') path, CONNECT_BY_ROOT ename root FROM emp
START WITH mgr IS NULL CONNECT BY NOCYCLE PRIOR empno = mgr ORDER SIBLINGS BY ename
--> select
-->   EMPNO <- EMP.EMPNO
-->   DEPTH <-
-->   PATH <- EMP.ENAME
-->   ROOT <- EMP.ENAME
-->   all <- (EMP.EMPNO) (EMP.MGR)
-->   from EMP

-- # INSERT FIRST
INSERT FIRST WHEN amount > 100 THEN INTO big (id, amount) VALUES (id, amount) ELSE INTO small (id) VALUES (id)
SELECT order_id id, net + tax amount FROM orders
--> insert BIG
-->   ID <- ORDERS.ORDER_ID
-->   AMOUNT <- ORDERS.NET ORDERS.TAX
-->   all <- (ORDERS.NET) (ORDERS.TAX)
-->   from ORDERS ORDER_ID=ID
--> insert SMALL
-->   ID <- ORDERS.ORDER_ID
-->   all <- (ORDERS.NET) (ORDERS.TAX)
-->   from ORDERS ORDER_ID=ID

-- # MERGE with conditions behind its branches
MERGE /*+ APPEND */ INTO bonus b USING (SELECT empno, sal FROM emp MINUS SELECT empno, sal FROM leavers) e ON (b.empno = e.empno)
WHEN MATCHED THEN UPDATE SET b.amount = e.sal * .01 DELETE WHERE e.sal > 8000
WHEN NOT MATCHED THEN INSERT (b.empno, b.amount) VALUES (e.empno, e.sal * .01) WHERE e.sal <= 8000 LOG ERRORS REJECT LIMIT 9
--> merge BONUS
-->   AMOUNT <- EMP.SAL LEAVERS.SAL
-->   EMPNO <- EMP.EMPNO LEAVERS.EMPNO
-->   all <- (BONUS.EMPNO) (EMP.EMPNO) (EMP.SAL) (LEAVERS.EMPNO) (LEAVERS.SAL)
-->   from BONUS EMPNO=EMPNO
-->   from EMP EMPNO=EMPNO
-->   from LEAVERS EMPNO=EMPNO

-- # PL/SQL
SET SERVEROUTPUT ON
CREATE OR REPLACE PROCEDURE pay (p_rate IN NUMBER) IS
  v_total emp.sal%TYPE;
  CURSOR c IS SELECT empno, sal FROM emp;
BEGIN
  FOR r IN c LOOP
    v_total := r.sal * p_rate;
    INSERT INTO payments (empno, amount) VALUES (r.empno, v_total);
  END LOOP;
  EXECUTE IMMEDIATE 'TRUNCATE TABLE stage';
  DBMS_OUTPUT.PUT_LINE('done');
END pay;
/
UPDATE emp e SET (sal, comm) = (SELECT r.sal, r.comm FROM raises r WHERE r.empno = e.empno);
--> insert PAYMENTS, in a routine
-->   EMPNO <- EMP.EMPNO
-->   AMOUNT <- EMP#2.SAL
-->   from EMP
-->   from EMP#2
--> truncate STAGE, in a routine
--> update EMP
-->   SAL <- (EMP.EMPNO) (RAISES.EMPNO) RAISES.SAL
-->   COMM <- (EMP.EMPNO) (RAISES.EMPNO) RAISES.COMM
-->   from EMP EMPNO=EMPNO
-->   from RAISES EMPNO=EMPNO

-- # PIVOT with aliases
CREATE TABLE sales (region VARCHAR2(9 BYTE), quarter NUMBER(1), amount NUMBER);
SELECT * FROM sales PIVOT (SUM(amount) AS total FOR quarter IN (1 AS q1, 2 AS q2)) FETCH FIRST 5 ROWS ONLY
--> select
-->   REGION <- SALES.REGION
-->   Q1_TOTAL <- SALES.AMOUNT
-->   Q2_TOTAL <- SALES.AMOUNT
-->   all <- (SALES.QUARTER) (SALES.REGION)
-->   from SALES REGION=REGION

-- # Collections, flashback and intervals
SELECT UNIQUE o.order#, p.column_value AS phone, (o.sent - o.paid) DAY(3) TO SECOND AS wait, o.tags MULTISET UNION c.tags AS tags
FROM orders AS OF TIMESTAMP SYSDATE - 1 o, customers VERSIONS BETWEEN SCN MINVALUE AND MAXVALUE c, TABLE(c.phones) p
--> select
-->   ORDER# <- ORDERS.ORDER#
-->   PHONE <- CUSTOMERS.PHONES
-->   WAIT <- ORDERS.PAID ORDERS.SENT
-->   TAGS <- CUSTOMERS.TAGS ORDERS.TAGS
-->   all <- (CUSTOMERS.PHONES)
-->   from ORDERS ORDER#=ORDER#
-->   from CUSTOMERS

-- # A link with a domain, and a target with an alias
INSERT INTO rates r VALUES ((SELECT max(rate) FROM rates@head.example.com))
--> insert RATES, inexact
-->   * <- RATES@head.example.com.RATE
-->   from RATES@head.example.com

-- # A change through a join misses no table
UPDATE (SELECT p.price, n.price AS fresh FROM products p JOIN news n ON n.sku = p.sku) SET price = fresh
--> warning, line 1: a change through a subquery of several tables is not understood, so only the tables of the statement are followed
--> PRODUCTS, inexact
-->   unused NEWS.PRICE NEWS.SKU PRODUCTS.PRICE PRODUCTS.SKU
-->   from PRODUCTS
-->   from NEWS
--> NEWS, inexact
-->   from PRODUCTS
-->   from NEWS

-- # A function of a package, collections, and the fields of a record
CREATE PACKAGE BODY pay AS
  PROCEDURE run IS
    CURSOR c IS SELECT id, wage FROM staff;
    batch wages_t;
    r slips%ROWTYPE;
  BEGIN
    FETCH c BULK COLLECT INTO batch;
    r.tax := pay.vat();
    FORALL i IN 1..batch.COUNT INSERT INTO slips (id, wage, tax) VALUES (batch(i).id, batch(i).wage, r.tax);
  END;
  FUNCTION vat RETURN NUMBER IS n NUMBER;
  BEGIN SELECT rate INTO n FROM taxes; RETURN n; EXCEPTION WHEN NO_DATA_FOUND THEN RETURN 0; END;
END pay;
/
CREATE EDITIONING VIEW tags AS SELECT XMLELEMENT(tag, name) AS tag FROM staff
--> insert SLIPS, in a routine
-->   ID <- STAFF.ID
-->   WAGE <- STAFF#2.WAGE
-->   TAX <- TAXES.RATE
-->   from STAFF
-->   from STAFF#2
-->   from TAXES
--> create TAGS, a view
-->   TAG <- STAFF.NAME
-->   from STAFF

-- # A function without parameters needs no parentheses
CREATE FUNCTION vat RETURN NUMBER AS n NUMBER; BEGIN SELECT rate INTO n FROM taxes; RETURN n; END;
/
SELECT fees.vat AS called, o.vat AS stored FROM orders o
--> select
-->   CALLED <- TAXES.RATE
-->   STORED <- ORDERS.VAT
-->   from ORDERS VAT=STORED
-->   from TAXES
