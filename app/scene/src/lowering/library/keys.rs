//! The keys that a reusable step was given.

use cugraft_error::{Error, ErrorExt, Result};

use crate::{expression::Number, file::UseSpec, location::Name};

#[derive(Clone, Copy)]
pub(crate) struct Keys<'a>(pub(crate) &'a UseSpec);

impl<'a> Keys<'a> {
    pub(crate) fn list(self, key: &str) -> Option<&'a [Number]> {
        self.0.keys.iter().find(|(known, _)| known.value == key).map(|(_, values)| &values[..])
    }

    pub(crate) fn required(self, key: &str) -> Result<&'a [Number]> {
        self.list(key).ok_or_else(|| {
            Error::scene(format!("`{}` needs `{key}`", self.0.name.value)).at(&self.0.name.location)
        })
    }

    pub(crate) fn number(self, key: &str) -> Result<Option<&'a Number>> {
        match self.list(key) {
            Some([first, _, ..]) => {
                Err(Error::scene(format!("`{key}` takes one value, not a list")).at(&first.location))
            }
            other => Ok(other.map(|values| &values[0])),
        }
    }

    pub(crate) fn name(self, key: &str) -> Result<Name> {
        let given = self.number(key)?.map_or_else(|| self.required(key).map(|values| &values[0]), Ok)?;
        let name = given
            .value
            .name()
            .ok_or_else(|| Error::scene(format!("`{key}` takes a name")).at(&given.location))?;
        Ok(given.location.with(name.to_owned()))
    }
}
