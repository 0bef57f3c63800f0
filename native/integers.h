/* Integers just past mypyc's 63 bits, as the bounds and masks of i64 are, are worked on in 128 bits. */

typedef __int128 Wide;

/* Reads up to 90 bits, so that a sum cannot overflow. */
FAST_PATH int widen(CPyTagged number, Wide *wide) {
    if (CPyTagged_CheckShort(number)) {
        *wide = CPyTagged_ShortAsSsize_t(number);
        return 1;
    }
    PyLongObject *object = (PyLongObject *)CPyTagged_LongAsObject(number);
    Py_ssize_t size = CPY_LONG_SIZE_SIGNED(object);
    if (PyLong_SHIFT != 30 || (size != 3 && size != -3))
        return 0;
    Wide magnitude = (Wide)CPY_LONG_DIGIT(object, 2) << 60 | (uint64_t)CPY_LONG_DIGIT(object, 1) << 30 |
                     CPY_LONG_DIGIT(object, 0);
    *wide = size < 0 ? -magnitude : magnitude;
    return 1;
}

/* Gives the error value, with no error set, for what takes more than 64 bits. */
FAST_PATH CPyTagged narrow(Wide wide) {
    if (wide >= CPY_TAGGED_MIN && wide <= CPY_TAGGED_MAX)
        return (CPyTagged)wide << 1;
    if (wide < INT64_MIN || wide > UINT64_MAX)
        return CPY_INT_TAG;
    PyObject *object = wide < 0 ? PyLong_FromLongLong(wide) : PyLong_FromUnsignedLongLong(wide);
    if (object == NULL)
        CPyError_OutOfMemory();
    return (CPyTagged)object | CPY_INT_TAG;
}

/* `quick` works on two short operands as they are tagged, and `wide` on `a` and `b`. Each says if it succeeded. */
#define OPERATION(name, general, quick, wide)                                            \
    static __attribute__((noinline)) CPyTagged name##_wide(CPyTagged x, CPyTagged y) {   \
        Wide a, b, c;                                                                    \
        CPyTagged result = widen(x, &a) && widen(y, &b) && (wide) ? narrow(c) : CPY_INT_TAG; \
        return result == CPY_INT_TAG ? general(x, y) : result;                           \
    }                                                                                    \
    FAST_PATH CPyTagged name(CPyTagged x, CPyTagged y) {                                 \
        Py_ssize_t a = x, b = y, c;                                                      \
        return likely(!((x | y) & 1) && (quick)) ? (CPyTagged)c : name##_wide(x, y);     \
    }

OPERATION(add, CPyTagged_Add, !__builtin_add_overflow(a, b, &c), (c = a + b, 1))
OPERATION(subtract, CPyTagged_Subtract, !__builtin_sub_overflow(a, b, &c), (c = a - b, 1))
OPERATION(multiply, CPyTagged_Multiply, !__builtin_mul_overflow(a, b >> 1, &c),
          (b == (int32_t)b || a == (int32_t)a) && (c = a * b, 1))
OPERATION(bitwise_and, CPyTagged_And, (c = a & b, 1), (c = a & b, 1))
OPERATION(bitwise_or, CPyTagged_Or, (c = a | b, 1), (c = a | b, 1))
OPERATION(bitwise_xor, CPyTagged_Xor, (c = a ^ b, 1), (c = a ^ b, 1))
OPERATION(shift_right, CPyTagged_Rshift, y < 128 && (c = a >> (b >> 1) & ~1, 1), b >= 0 && b < 128 && (c = a >> b, 1))

static bool is_less(CPyTagged x, CPyTagged y) {
    Wide a, b;
    return widen(x, &a) && widen(y, &b) ? a < b : CPyTagged_IsLt_(x, y);
}

static bool is_equal(CPyTagged x, CPyTagged y) {
    Wide a, b;
    return widen(x, &a) && widen(y, &b) ? a == b : CPyTagged_IsEq_(x, y);
}

/* Positions in lists and dictionaries are boxed all the time. */
#define BOXES 4096
static PyObject *boxes[BOXES];

static PyObject *box(CPyTagged stolen) {
    if (stolen & 1 || stolen >= 2 * BOXES)
        return CPyTagged_StealAsObject(stolen);
    if (unlikely(boxes[stolen >> 1] == NULL))
        boxes[stolen >> 1] = CPyTagged_StealAsObject(stolen);
    return Py_NewRef(boxes[stolen >> 1]);
}

/* So are the powers of two that bound the wider types. */
static CPyTagged powers[129];

static CPyTagged power_of_two(CPyTagged exponent) {
    if (powers[exponent >> 1] == 0) {
        CPyTagged power = CPyTagged_Lshift(2, exponent);
        if (power == CPY_INT_TAG)
            return power;
        powers[exponent >> 1] = power;
    }
    CPyTagged_INCREF(powers[exponent >> 1]);
    return powers[exponent >> 1];
}

FAST_PATH CPyTagged shift_left(CPyTagged x, CPyTagged y) {
    return x == 2 && !(y & 1) && y >= 2 * 62 && y <= 2 * 128 ? power_of_two(y) : CPyTagged_Lshift(x, y);
}

#define CPyTagged_Lshift shift_left
#define CPyTagged_Add add
#define CPyTagged_Subtract subtract
#define CPyTagged_Multiply multiply
#define CPyTagged_And bitwise_and
#define CPyTagged_Or bitwise_or
#define CPyTagged_Xor bitwise_xor
#define CPyTagged_Rshift shift_right
#define CPyTagged_IsLt_ is_less
#define CPyTagged_IsEq_ is_equal
#define CPyTagged_StealAsObject box
