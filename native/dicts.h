/* Looking up a key that is hashed by identity, as every value and block is, or a string that knows its hash. */

/* The start of CPython's table. After it come the slots, and after those the entries. */
typedef struct {
    Py_ssize_t references;
    uint8_t log2_slots, log2_slot_bytes, only_strings;
    uint32_t version;
    Py_ssize_t usable, used;
    char slots[];
} Table;

#define EMPTY_SLOT -1
#define UNDECIDED ((PyObject *)1)

/* The value, borrowed; NULL if the key is absent; UNDECIDED if to tell would take a comparison. */
static PyObject *probe(PyObject *dict, PyObject *key) {
    size_t hash = (size_t)key >> 4 | (size_t)key << 60;
    if (PyUnicode_CheckExact(key))
        hash = ((PyASCIIObject *)key)->hash;
    else if (Py_TYPE(key)->tp_hash != PyBaseObject_Type.tp_hash)
        return UNDECIDED;
    if (hash == (size_t)-1 || !PyDict_CheckExact(dict) || ((PyDictObject *)dict)->ma_values != NULL)
        return UNDECIDED;
    Table *table = (Table *)((PyDictObject *)dict)->ma_keys;
    int log2 = table->log2_slots;
    if (log2 >= 32)
        return UNDECIDED;
    PyObject **entries = (PyObject **)(table->slots + ((size_t)1 << table->log2_slot_bytes));
    size_t mask = ((size_t)1 << log2) - 1, slot = hash & mask;
    for (size_t perturb = hash;; perturb >>= 5, slot = (slot * 5 + perturb + 1) & mask) {
        Py_ssize_t index = log2 < 8    ? ((int8_t *)table->slots)[slot]
                           : log2 < 16 ? ((int16_t *)table->slots)[slot]
                                       : ((int32_t *)table->slots)[slot];
        if (index == EMPTY_SLOT)
            return NULL;
        if (index < 0)
            continue;
        /* An entry is a key and a value. Its hash stands before it, unless all the keys are strings. */
        PyObject **entry = table->only_strings ? entries + 2 * index : entries + 3 * index + 1;
        if (entry[0] == key)
            return entry[1];
        if (hash == (table->only_strings ? (size_t)((PyASCIIObject *)entry[0])->hash : (size_t)entry[-1]))
            return UNDECIDED;
    }
}

static PyObject *get_or(PyObject *dict, PyObject *key, PyObject *fallback) {
    PyObject *value = probe(dict, key);
    return value == UNDECIDED ? CPyDict_Get(dict, key, fallback) : Py_NewRef(value == NULL ? fallback : value);
}

static PyObject *get(PyObject *dict, PyObject *key) {
    PyObject *value = probe(dict, key);
    return value == UNDECIDED || value == NULL ? CPyDict_GetItem(dict, key) : Py_NewRef(value);
}

static int contains(PyObject *dict, PyObject *key) {
    PyObject *value = probe(dict, key);
    return value == UNDECIDED ? PyDict_Contains(dict, key) : value != NULL;
}

#define CPyDict_Get get_or
#define CPyDict_GetWithNone(dict, key) get_or(dict, key, Py_None)
#define CPyDict_GetItem get
#define PyDict_Contains contains
