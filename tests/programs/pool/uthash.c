// Real code by other people: uthash's tables, lists, arrays and strings.
#include <stdio.h>
#include <utarray.h>
#include <uthash.h>
#include <utlist.h>
#include <utstring.h>

struct user {
  int id;
  char name[12];
  UT_hash_handle hh;
};

struct word {
  char *text;
  int count;
  UT_hash_handle hh;
};

struct item {
  int weight;
  struct item *prev, *next;
};

static int by_name(struct user *a, struct user *b) { return strcmp(a->name, b->name); }
static int by_weight(struct item *a, struct item *b) { return a->weight - b->weight; }

static void users(void) {
  struct user *table = NULL, *user, *next;
  for (int i = 0; i < 600; i++) {
    user = malloc(sizeof *user);
    user->id = i * 7;
    snprintf(user->name, sizeof user->name, "u%d", i * 37 % 601);
    HASH_ADD_INT(table, id, user);
  }
  for (int id = 0; id < 4200; id += 21) {
    HASH_FIND_INT(table, &id, user);
    HASH_DEL(table, user);
    free(user);
  }
  HASH_SORT(table, by_name);
  printf("%u users, first %s\n", HASH_COUNT(table), table->name);
  HASH_ITER(hh, table, user, next) {
    HASH_DEL(table, user);
    free(user);
  }
}

static void words(void) {
  struct word *table = NULL, *word, *next;
  for (int i = 0; i < 900; i++) {
    char text[16];
    snprintf(text, sizeof text, "w%d", i * i % 211);
    HASH_FIND_STR(table, text, word);
    if (!word) {
      word = calloc(1, sizeof *word);
      word->text = strdup(text);
      HASH_ADD_KEYPTR(hh, table, word->text, strlen(word->text), word);
    }
    word->count++;
  }
  printf("%u words, first %d times\n", HASH_COUNT(table), table->count);
  HASH_ITER(hh, table, word, next) {
    HASH_DEL(table, word);
    free(word->text);
    free(word);
  }
}

static void items(void) {
  struct item *list = NULL, *item, *next;
  for (int i = 0; i < 300; i++) {
    item = malloc(sizeof *item);
    item->weight = i * 53 % 307;
    DL_APPEND(list, item);
  }
  DL_SORT(list, by_weight);
  printf("weights %d to %d\n", list->weight, list->prev->weight);
  DL_FOREACH_SAFE(list, item, next) {
    DL_DELETE(list, item);
    free(item);
  }
}

static void text(void) {
  UT_array *numbers;
  UT_string *line;
  utarray_new(numbers, &ut_int_icd);
  utstring_new(line);
  for (int i = 0; i < 100; i++) utarray_push_back(numbers, &i);
  for (int *n = NULL; (n = utarray_next(numbers, n));) utstring_printf(line, "%d,", *n);
  printf("%zu characters\n", utstring_len(line));
  utstring_free(line);
  utarray_free(numbers);
}

int main(void) {
  users();
  words();
  items();
  text();
  return 0;
}
