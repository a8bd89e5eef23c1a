//! Enforces the limits that the contract declares on its fields.

use std::collections::HashMap;
use std::sync::LazyLock;

use prost_reflect::{DynamicMessage, FieldDescriptor, MapKey, ReflectMessage, Value};

use crate::v1::{Access, FieldRules, Format};
use crate::{DESCRIPTORS, Fault, Reason, time};

pub(crate) const MAX_NAME_BYTES: u32 = 256;

/// What a request needs of its key.
#[derive(Debug, PartialEq)]
pub struct Needs {
    pub access: Access,
    /// The one user that it concerns; `None` when it reaches further.
    pub user: Option<String>,
}

/// Checks every field of a request against its rules, and drops NUL characters from its text.
pub fn check<T: ReflectMessage + Default>(request: &mut T) -> Result<Needs, Fault> {
    let mut message = request.transcode_to_dynamic();
    let mut checker = Checker::default();
    checker.message(&mut message, "")?;
    if checker.cleaned {
        *request = message.transcode_to().expect("it was made from this type");
    }

    let user = message.get_field_by_name("user_id");
    Ok(Needs {
        access: access_of(&message.descriptor()),
        user: user.and_then(|id| id.as_str().filter(|id| !id.is_empty()).map(str::to_owned)),
    })
}

/// Names `user` in a request that needs a user and names none.
pub fn imply_user<T: ReflectMessage + Default>(request: &mut T, user: &str) {
    let field = request.descriptor().get_field_by_name("user_id");
    let Some(field) = field.filter(|it| rules_of(it).is_some_and(|it| it.required)) else { return };
    let mut message = request.transcode_to_dynamic();
    if !message.has_field(&field) && !message.has_field_by_name("project_wide") {
        message.set_field(&field, Value::String(user.into()));
        *request = message.transcode_to().expect("it was made from this type");
    }
}

pub(crate) fn access_of(request: &prost_reflect::MessageDescriptor) -> Access {
    let access = request.options().get_extension(&extension("access")).as_enum_number();
    match access.map(Access::try_from) {
        Some(Ok(access)) if access != Access::Unspecified => access,
        _ => Access::Admin,
    }
}

pub fn rules_of(field: &FieldDescriptor) -> Option<&'static FieldRules> {
    static RULES: LazyLock<HashMap<String, FieldRules>> = LazyLock::new(|| {
        let extension = extension("rules");
        let declared = |field: FieldDescriptor| {
            let options = field.options();
            let value =
                options.has_extension(&extension).then(|| options.get_extension(&extension))?;
            let mut rules: FieldRules = value.as_message()?.transcode_to().ok()?;
            if rules.format != Format::Unspecified as i32 {
                rules.max = MAX_NAME_BYTES;
            }
            Some((field.full_name().to_owned(), rules))
        };
        let fields = DESCRIPTORS.all_messages().flat_map(|m| m.fields().collect::<Vec<_>>());
        fields.filter_map(declared).collect()
    });
    RULES.get(field.full_name())
}

fn extension(name: &str) -> prost_reflect::ExtensionDescriptor {
    DESCRIPTORS.get_extension_by_name(&format!("keepsake.v1.{name}")).expect("rules.proto has it")
}

#[derive(Default)]
struct Checker {
    cleaned: bool,
}

impl Checker {
    fn message(&mut self, message: &mut DynamicMessage, prefix: &str) -> Result<(), Fault> {
        let none = FieldRules::default();
        let project_wide = message.has_field_by_name("project_wide");
        for field in message.descriptor().fields() {
            let rules = rules_of(&field).unwrap_or(&none);
            let path = || format!("{prefix}{}", field.json_name());
            match (message.has_field(&field), project_wide && field.name() == "user_id") {
                (true, true) => return Err(invalid(&path(), "must be empty with projectWide")),
                (true, false) => self.value(message.get_field_mut(&field), rules, &path())?,
                (false, false) if rules.required => return Err(missing(&path())),
                (false, _) => {}
            }
        }
        Ok(())
    }

    fn value(&mut self, value: &mut Value, rules: &FieldRules, path: &str) -> Result<(), Fault> {
        match value {
            Value::String(text) => self.string(text, rules, path),
            Value::U32(number) if rules.max > 0 && *number > rules.max => {
                Err(Reason::FieldTooLarge.in_field(path, format!("may be {} at most", rules.max)))
            }
            Value::F32(number) if !(0.0..=rules.max as f32).contains(number) => {
                Err(invalid(path, &format!("must be from 0 to {}", rules.max)))
            }
            Value::List(values) => {
                at_most(values.len(), rules.max_items, "entries", path)?;
                let mut entries = values.iter_mut().enumerate();
                entries
                    .try_for_each(|(at, value)| self.value(value, rules, &format!("{path}[{at}]")))
            }
            Value::Map(entries) => {
                at_most(entries.len(), rules.max_items, "entries", path)?;
                entries.iter_mut().try_for_each(|(key, value)| {
                    let MapKey::String(key) = key else { return Ok(()) };
                    at_most(key.len(), MAX_NAME_BYTES, "bytes in a key", path)?;
                    name(key, path)?;
                    self.value(value, rules, path)
                })
            }
            Value::Message(time) if time.descriptor().name() == "Timestamp" => {
                let valid = time::from_wire(time.transcode_to().ok());
                valid.map(drop).ok_or_else(|| invalid(path, "must lie in the years 1 to 9999"))
            }
            Value::Message(message) => self.message(message, &format!("{path}.")),
            _ => Ok(()),
        }
    }

    fn string(&mut self, text: &mut String, rules: &FieldRules, path: &str) -> Result<(), Fault> {
        if !rules.one_of.is_empty() {
            let allowed = || invalid(path, &format!("must be one of: {}", rules.one_of.join(", ")));
            return rules.one_of.contains(text).then_some(()).ok_or_else(allowed);
        }
        at_most(text.len(), rules.max, "bytes", path)?;
        match rules.format() {
            Format::Unspecified if text.contains('\0') => {
                text.retain(|c| c != '\0');
                self.cleaned = true;
            }
            Format::Name => name(text, path)?,
            Format::Uuid if uuid::Uuid::try_parse(text).is_err() => {
                return Err(invalid(path, "is not an id that Keepsake gave out"));
            }
            Format::TimeZone if text.parse::<chrono_tz::Tz>().is_err() => {
                return Err(invalid(path, "must be an IANA name such as Europe/Lisbon"));
            }
            _ => {}
        }
        if rules.required && text.trim().is_empty() { Err(missing(path)) } else { Ok(()) }
    }
}

fn name(text: &str, path: &str) -> Result<(), Fault> {
    if text.contains(char::is_control) {
        return Err(invalid(path, "may not hold control characters"));
    }
    Ok(())
}

fn at_most(size: usize, max: u32, unit: &str, path: &str) -> Result<(), Fault> {
    if size > max as usize {
        let complaint = format!("has {size} {unit}; the limit is {max}");
        return Err(Reason::FieldTooLarge.in_field(path, complaint));
    }
    Ok(())
}

fn missing(path: &str) -> Fault {
    Reason::FieldMissing.in_field(path, "is required")
}

fn invalid(path: &str, complaint: &str) -> Fault {
    Reason::FieldInvalid.in_field(path, complaint)
}

#[cfg(test)]
mod tests {
    use prost_reflect::{Kind, MessageDescriptor};

    use super::*;
    use crate::v1::{CaptureRequest, RememberRequest, Turn};

    fn assert_limited(message: &MessageDescriptor) {
        for field in message.fields() {
            let (rules, name) = (rules_of(&field).cloned().unwrap_or_default(), field.full_name());
            assert!(!(field.is_list() || field.is_map()) || rules.max_items > 0, "{name}");
            match field.kind() {
                Kind::Message(inner) if inner.name() == "Timestamp" => {}
                Kind::Message(inner) if !field.is_map() => assert_limited(&inner),
                Kind::String | Kind::Uint32 | Kind::Float | Kind::Message(_) => {
                    assert!(rules.max > 0 || !rules.one_of.is_empty(), "{name}");
                }
                _ => {}
            }
        }
    }

    #[test]
    fn every_request_declares_its_access_and_every_field_a_limit() {
        for method in crate::gateway_service().methods() {
            let request = method.input();
            assert!(request.options().has_extension(&extension("access")), "{}", request.name());
            assert_limited(&request);
        }
    }

    #[test]
    fn a_fault_names_the_nested_field_and_text_loses_its_nuls() {
        let turn = |role: &str| Turn { role: role.into(), text: "a\0b".into(), ..Turn::default() };
        let mut request = CaptureRequest {
            user_id: "mira".into(),
            session_id: "s".into(),
            turns: vec![turn("user"), turn("system")],
            ..CaptureRequest::default()
        };
        assert_eq!(check(&mut request).unwrap_err().field.unwrap(), "turns[1].role");

        request.turns.pop();
        let needs = Needs { access: Access::Write, user: Some("mira".into()) };
        assert_eq!(check(&mut request).unwrap(), needs);
        assert_eq!(request.turns[0].text, "ab");
    }

    #[test]
    fn a_request_is_for_one_user_or_for_the_project() {
        let outcome = |user: &str, project_wide| {
            let (user_id, text) = (user.into(), "x".into());
            check(&mut RememberRequest { user_id, project_wide, text, ..Default::default() })
                .map(|needs| needs.user)
                .map_err(|fault| fault.reason)
        };
        assert_eq!(outcome("", true), Ok(None));
        assert_eq!(outcome("", false), Err(Reason::FieldMissing));
        assert_eq!(outcome("mira", true), Err(Reason::FieldInvalid));
    }
}
