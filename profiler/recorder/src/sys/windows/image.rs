//! The headers of a module that the loader has mapped.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::sync::atomic::AtomicPtr;

#[cfg(target_pointer_width = "32")]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_NT_HEADERS32 as Headers;
#[cfg(target_pointer_width = "64")]
use windows_sys::Win32::System::Diagnostics::Debug::IMAGE_NT_HEADERS64 as Headers;
use windows_sys::Win32::System::Diagnostics::Debug::{IMAGE_DIRECTORY_ENTRY_IMPORT, IMAGE_SECTION_HEADER};
use windows_sys::Win32::System::SystemServices::{IMAGE_DOS_HEADER, IMAGE_IMPORT_DESCRIPTOR};

/// Other tools rewrite headers in memory, so nothing outside the module's `size` is followed.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    base: *mut u8,
    size: usize,
    loaded: PhantomData<&'a u8>,
}

impl<'a> Image<'a> {
    /// # Safety
    /// These are a module's, and it stays loaded.
    pub unsafe fn new(base: *mut c_void, size: usize) -> Self {
        Self { base: base.cast(), size, loaded: PhantomData }
    }

    /// Where the section of this name begins.
    pub fn section(self, name: [u8; 8]) -> Option<*const u8> {
        let (start, headers) = self.headers()?;
        let first = start
            + std::mem::offset_of!(Headers, OptionalHeader)
            + usize::from(headers.FileHeader.SizeOfOptionalHeader);
        let mut sections = self.array::<IMAGE_SECTION_HEADER>(first).take(headers.FileHeader.NumberOfSections.into());
        self.place::<u8>(sections.find(|section| section.Name == name)?.VirtualAddress as usize)
            .map(<*mut _>::cast_const)
    }

    /// The pointers through which the module calls the imported function of this name.
    pub fn imports(self, name: &CStr) -> impl Iterator<Item = &'a AtomicPtr<c_void>> {
        const HINT_BYTES: usize = 2;
        let directory =
            self.headers().map(|(_, it)| it.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT as usize]);
        let start = directory.map(|directory| directory.VirtualAddress as usize).filter(|&start| start != 0);
        let libraries = start.into_iter().flat_map(move |start| self.array::<IMAGE_IMPORT_DESCRIPTOR>(start));
        libraries.take_while(|library| library.FirstThunk != 0).filter_map(move |library| {
            // SAFETY: both fields of the union are plain numbers.
            let names = Some(unsafe { library.Anonymous.OriginalFirstThunk } as usize).filter(|&names| names != 0)?;
            // An import by number has its top bit set, and so lies outside the image.
            let is_wanted = |entry: usize| {
                let name = name.to_bytes_with_nul();
                self.array::<u8>(entry.saturating_add(HINT_BYTES)).take(name.len()).eq(name.iter().copied())
            };
            let index = self.array::<usize>(names).take_while(|&entry| entry != 0).position(is_wanted)?;
            let import = self.place::<*mut c_void>(library.FirstThunk as usize + index * size_of::<usize>())?;
            // SAFETY: it lies in the module and is aligned.
            import.is_aligned().then(|| unsafe { AtomicPtr::from_ptr(import) })
        })
    }

    fn headers(self) -> Option<(usize, Headers)> {
        let start = self.array::<IMAGE_DOS_HEADER>(0).next()?.e_lfanew.try_into().ok()?;
        let headers = self.array::<Headers>(start).next()?;
        // A 64-bit .NET process also maps 32-bit images, whose tables have another layout.
        let is_native =
            usize::from(headers.FileHeader.SizeOfOptionalHeader) == size_of_val(&{ headers.OptionalHeader });
        is_native.then_some((start, headers))
    }

    /// Plain data from an offset on, as far as the module's end.
    fn array<T>(self, offset: usize) -> impl Iterator<Item = T> {
        let places = (0..).map_while(move |index: usize| self.place::<T>(offset.checked_add(index * size_of::<T>())?));
        // SAFETY: it lies in the module, whose headers and tables are readable.
        places.map(|place| unsafe { place.read_unaligned() })
    }

    fn place<T>(self, offset: usize) -> Option<*mut T> {
        (offset.checked_add(size_of::<T>())? <= self.size).then(|| self.base.wrapping_add(offset).cast())
    }
}
