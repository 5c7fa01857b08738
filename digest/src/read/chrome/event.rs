//! One trace event, parsed but not yet understood.

use frametrace_format::names;

use crate::read::json::{Cursor, Stop, Text};

/// A `pid` or `tid`: a whole number, or any other text.
pub(super) type Id<'a> = Result<u64, Text<'a>>;

/// The keys of an event that mean something here. It borrows from the text.
pub(super) struct Event<'a> {
    /// 0 when the object has no `ph` of one letter.
    pub phase: u8,
    pub name: Text<'a>,
    pub category: Text<'a>,
    pub process: Id<'a>,
    pub thread: Id<'a>,
    pub at_ns: Option<i64>,
    pub duration_ns: Option<i64>,
    pub self_ns: Option<i64>,
    pub until_ns: Option<i64>,
    pub by_thread: Option<u64>,
    pub by_ns: Option<i64>,
    pub by_batch: Option<u64>,
    /// `args.batch`, or 0.
    pub batch: Id<'a>,
    /// The JSON text of `id` or `id2`.
    pub async_id: &'a [u8],
    /// The JSON text of `args`, which is well formed.
    pub arguments: &'a [u8],
}

enum Key {
    Name,
    Phase,
    At,
    Duration,
    Process,
    Thread,
    Arguments,
    Category,
    SelfTime,
    Until,
    ByThread,
    ByTime,
    ByBatch,
    Id,
    Other,
}

impl Key {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>) -> Result<Self, Stop> {
        // Trying each usual spelling in place is faster than first finding where the key ends.
        macro_rules! recognize {
            ($($name:literal => $key:ident),*) => {{
                cursor.peek()?;
                $(
                    if cursor.take_exactly(const { &spelling::<{ $name.len() + 3 }>($name) }) {
                        return Ok(Self::$key);
                    }
                )*
                let key = cursor.key()?.bytes();
                $(if *key == *$name.as_bytes() { Ok(Self::$key) } else)* { Ok(Self::Other) }
            }};
        }
        recognize!(
            "name" => Name, "ph" => Phase, "ts" => At, "dur" => Duration, "pid" => Process, "tid" => Thread,
            "args" => Arguments, "cat" => Category, "self" => SelfTime, "until" => Until, "by_tid" => ByThread,
            "by_ts" => ByTime, "by_batch" => ByBatch, "id" => Id, "id2" => Id
        )
    }
}

#[inline(always)]
fn letter(text: Text<'_>) -> u8 {
    match text.raw {
        [letter] => *letter,
        _ => <[u8; 1]>::try_from(&*text.bytes()).map_or(0, |[letter]| letter),
    }
}

/// `"key":`
const fn spelling<const N: usize>(key: &str) -> [u8; N] {
    let mut spelling = [b'"'; N];
    spelling.split_at_mut(1).1.split_at_mut(key.len()).0.copy_from_slice(key.as_bytes());
    spelling[N - 1] = b':';
    spelling
}

impl<'a> Event<'a> {
    pub const EMPTY: Self = Self {
        phase: 0,
        name: Text { raw: b"" },
        category: Text { raw: b"" },
        process: Ok(0),
        thread: Ok(0),
        at_ns: None,
        duration_ns: None,
        self_ns: None,
        until_ns: None,
        by_thread: None,
        by_ns: None,
        by_batch: None,
        batch: Ok(0),
        async_id: b"",
        arguments: b"{}",
    };

    /// Fills an empty event from one element of the event array. What is no object leaves it empty.
    #[inline(always)]
    pub fn parse(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Stop> {
        if !cursor.take(b'{')? {
            return cursor.scalar().map(drop);
        }
        let mut has_more = !cursor.take(b'}')?;
        while has_more {
            match Key::parse(cursor)? {
                Key::Name => self.name = cursor.scalar()?,
                Key::Phase => self.phase = letter(cursor.scalar()?),
                Key::At => self.at_ns = cursor.microseconds()?,
                Key::Duration => self.duration_ns = cursor.microseconds()?,
                Key::Process => self.process = cursor.whole_number()?,
                Key::Thread => self.thread = cursor.whole_number()?,
                Key::Arguments => self.parse_arguments(cursor)?,
                Key::Category => self.category = cursor.scalar()?,
                Key::SelfTime => self.self_ns = cursor.microseconds()?,
                Key::Until => self.until_ns = cursor.microseconds()?,
                Key::ByThread => self.by_thread = cursor.whole_number()?.ok(),
                Key::ByTime => self.by_ns = cursor.microseconds()?,
                Key::ByBatch => self.by_batch = cursor.whole_number()?.ok(),
                Key::Id => self.async_id = cursor.raw_value()?,
                Key::Other => drop(cursor.scalar()?),
            }
            has_more = cursor.has_more(b'}')?;
        }
        Ok(())
    }

    #[inline(always)]
    fn parse_arguments(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Stop> {
        const BATCH_KEY: [u8; names::BATCH.len() + 3] = spelling(names::BATCH);
        let start = cursor.position();
        if !cursor.take(b'{')? {
            return cursor.scalar().map(drop);
        }
        let mut has_more = !cursor.take(b'}')?;
        while has_more {
            if cursor.take_exactly(&BATCH_KEY) || cursor.key()?.is(names::BATCH) {
                self.batch = cursor.whole_number()?;
            } else {
                cursor.scalar()?;
            }
            has_more = cursor.has_more(b'}')?;
        }
        self.arguments = cursor.since(start);
        Ok(())
    }

    /// Each argument's key and the JSON text of its value.
    pub fn each_argument(&self) -> impl Iterator<Item = (Text<'a>, &'a [u8])> + use<'a> {
        self.walk_arguments(Cursor::raw_value)
    }

    /// One argument, as [`Cursor::scalar`] gives it.
    pub fn argument(&self, key: &str) -> Option<Text<'a>> {
        self.walk_arguments(Cursor::scalar).find_map(|(candidate, value)| candidate.is(key).then_some(value))
    }

    fn walk_arguments<T>(
        &self,
        value: fn(&mut Cursor<'a>) -> Result<T, Stop>,
    ) -> impl Iterator<Item = (Text<'a>, T)> + use<'a, T> {
        let mut cursor = Cursor::new(self.arguments, 0);
        let mut before = b'{';
        // The text is well formed, so only its closing brace stops the cursor.
        std::iter::from_fn(move || {
            cursor.expect(std::mem::replace(&mut before, b',')).ok()?;
            Some((cursor.key().ok()?, value(&mut cursor).ok()?))
        })
    }
}
