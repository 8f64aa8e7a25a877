DELETE FROM {{ schema }}._passed_crawls WHERE _day = {{ day }} AND crawl = '{{ crawl }}';
DELETE FROM {{ schema }}._other_rows WHERE _day = {{ day }} AND _crawl = '{{ crawl }}';
