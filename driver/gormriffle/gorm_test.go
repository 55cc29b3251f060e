package gormriffle_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/riffledb/riffle/driver/gormriffle"
)

type Company struct {
	ID   uint
	Name string `gorm:"unique;size:64"`
}

type User struct {
	gorm.Model
	Name      string  `gorm:"not null;index"`
	Email     *string `gorm:"uniqueIndex"`
	Age       uint8   `gorm:"check:age < 150;default:18"`
	Role      string  `gorm:"default:it's a guest"`
	Active    bool    `gorm:"default:true"`
	Balance   float64 `gorm:"precision:10;scale:2"`
	Note      string  `gorm:"type:varchar(100)"`
	Avatar    []byte
	Tags      []string `gorm:"serializer:json"`
	CompanyID *uint
	Company   *Company
	Pets      []Pet      `gorm:"constraint:OnDelete:CASCADE"`
	Languages []Language `gorm:"many2many:user_languages"`
	ManagerID *uint
	Team      []User `gorm:"foreignKey:ManagerID"`
}

type Pet struct {
	ID     uint
	UserID uint
	Name   string
}

type Language struct {
	Code string `gorm:"primaryKey"`
	Name string
}

var models = []any{&User{}, &Pet{}, &Company{}, &Language{}}

// A recorder keeps the schema changes that GORM makes.
type recorder struct {
	logger.Interface
	changes *[]string
}

func (r recorder) Trace(_ context.Context, _ time.Time, statement func() (string, int64), _ error) {
	if text, _ := statement(); strings.HasPrefix(text, "ALTER") || strings.HasPrefix(text, "CREATE") {
		*r.changes = append(*r.changes, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func open(t *testing.T) *gorm.DB {
	db, err := gorm.Open(gormriffle.Open(t.TempDir()+"?busy_timeout=2s"),
		&gorm.Config{Logger: logger.Discard, TranslateError: true})
	must(t, err)
	pool, err := db.DB()
	must(t, err)
	t.Cleanup(func() { must(t, pool.Close()) })
	must(t, db.AutoMigrate(models...))
	return db
}

func names(t *testing.T, query *gorm.DB) (names []string) {
	t.Helper()
	must(t, query.Order("name").Pluck("name", &names).Error)
	return names
}

func TestMigratingTwiceChangesNothing(t *testing.T) {
	var changes []string
	must(t, open(t).Session(&gorm.Session{Logger: recorder{logger.Discard, &changes}}).AutoMigrate(models...))
	equal(t, changes, nil)
}

func TestMigration(t *testing.T) {
	db := open(t)
	type Before struct {
		ID    uint
		Code  int
		Label string `gorm:"not null;default:x;index:by_label"`
		Old   string `gorm:"unique"`
	}
	type After struct {
		ID    uint
		Code  string `gorm:"unique"`
		Label *string
		Size  int `gorm:"default:3;check:size > 0"`
	}
	items := func() *gorm.DB { return db.Table("items") }
	must(t, items().AutoMigrate(&Before{}))
	must(t, items().Create(&Before{Code: 7}).Error)
	must(t, items().AutoMigrate(&After{}))
	must(t, items().Create(&After{Code: "x7"}).Error)
	var rows []After
	must(t, items().Order("id").Find(&rows).Error)
	equal(t, rows, []After{{1, "7", new("x"), 3}, {2, "x7", nil, 3}})
	equal(t, errors.Is(items().Create(&After{Code: "7"}).Error, gorm.ErrDuplicatedKey), true)

	m := db.Migrator()
	must(t, m.RenameIndex("items", "by_label", "labels"))
	equal(t, []bool{m.HasIndex("items", "by_label"), m.HasIndex("items", "labels")}, []bool{false, true})
	must(t, m.DropColumn("items", "old"))
	must(t, m.DropColumn("items", "label"))
	must(t, m.RenameColumn("items", "size", "bulk"))
	must(t, m.RenameTable("items", "goods"))
	columns, err := m.ColumnTypes("goods")
	must(t, err)
	var described []string
	for _, c := range columns {
		unique, _ := c.Unique()
		described = append(described, fmt.Sprint(c.Name(), " ", c.DatabaseTypeName(), " ", unique))
	}
	equal(t, described, []string{"id INTEGER false", "code VARCHAR true", "bulk BIGINT false"})

	adults := db.Model(&User{}).Where("age >= ? AND name <> ?", 18, "O'Neil")
	must(t, m.CreateView("adults", gorm.ViewOption{Query: adults}))
	equal(t, m.HasConstraint(&User{}, "Pets"), true)
	must(t, m.DropTable(&User{}, "goods", "user_languages"))
	tables, err := m.GetTables()
	must(t, err)
	equal(t, tables, []string{"companies", "languages", "pets"})
}

func TestCRUD(t *testing.T) {
	db := open(t)
	ada := User{Name: "Ada", Email: new("a@example.com"), Balance: 12.5, Avatar: []byte{0, 255}, Tags: []string{"é"}}
	must(t, db.Create(&ada).Error)
	batch := []User{{Name: "Bo", Age: 40}, {Name: "Cy"}, {Name: "Di", Age: 60}}
	must(t, db.CreateInBatches(&batch, 2).Error)
	equal(t, []uint{ada.ID, batch[0].ID, batch[2].ID}, []uint{1, 2, 4})

	var got User
	must(t, db.Clauses(clause.Locking{Strength: "UPDATE"}).First(&got, "email = ?", ada.Email).Error)
	equal(t, got.CreatedAt, ada.CreatedAt.Truncate(time.Microsecond).UTC())
	got.Model = ada.Model
	equal(t, got, ada)
	equal(t, []any{got.Age, got.Role, got.Active}, []any{uint8(18), "it's a guest", true})

	got.Name = "Al"
	must(t, db.Save(&got).Error)
	equal(t, db.Model(&User{}).Where("age > ?", 30).Update("age", gorm.Expr("age + ?", 1)).RowsAffected, 2)
	must(t, db.Delete(&User{}, 3).Error)
	equal(t, names(t, db.Model(&User{})), []string{"Al", "Bo", "Di"})
	equal(t, names(t, db.Unscoped().Model(&User{}).Offset(1).Limit(2)), []string{"Bo", "Cy"})
	equal(t, names(t, db.Model(&User{}).Where("age IN ?", []int{41, 61}).Offset(1)), []string{"Di"})
	equal(t, db.First(&User{}, 3).Error, gorm.ErrRecordNotFound)

	upsert := clause.OnConflict{
		Columns: []clause.Column{{Name: "email"}}, DoUpdates: clause.AssignmentColumns([]string{"name"}),
	}
	again := User{Name: "Ada again", Email: ada.Email}
	must(t, db.Clauses(upsert).Create(&again).Error)
	equal(t, again.ID, ada.ID)

	for want, user := range map[error]*User{
		gorm.ErrDuplicatedKey:           {Email: ada.Email},
		gorm.ErrCheckConstraintViolated: {Age: 200},
		gorm.ErrForeignKeyViolated:      {CompanyID: new(uint(9))},
	} {
		if err := db.Create(user).Error; !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAssociations(t *testing.T) {
	db := open(t)
	ada := User{
		Name: "Ada", Company: &Company{Name: "Acme"}, Pets: []Pet{{Name: "Rex"}, {Name: "Tom"}},
		Languages: []Language{{"en", "English"}, {"sv", "Swedish"}},
		Team:      []User{{Name: "Bo", Languages: []Language{{"en", "English"}}}},
	}
	must(t, db.Create(&ada).Error)
	var got User
	must(t, db.Joins("Company").Preload("Pets").Preload("Languages").
		Preload("Team.Languages").First(&got, ada.ID).Error)
	equal(t, got.Company, ada.Company)
	equal(t, got.Pets, ada.Pets)
	equal(t, got.Languages, ada.Languages)
	equal(t, got.Team[0].Languages, ada.Languages[:1])

	must(t, db.Model(&got).Association("Languages").Replace([]Language{{"sv", "Swedish"}, {"fr", "French"}}))
	must(t, db.Model(&got).Association("Pets").Append(&Pet{Name: "Kit"}))
	must(t, db.Model(&got).Association("Team").Clear())
	var languages []Language
	must(t, db.Model(&got).Order("code").Association("Languages").Find(&languages))
	equal(t, languages, []Language{{"fr", "French"}, {"sv", "Swedish"}})
	equal(t, db.Model(&got).Association("Pets").Count(), 3)

	must(t, db.Unscoped().Select("Languages").Delete(&got).Error)
	equal(t, len(names(t, db.Model(&Pet{}))), 0)
	equal(t, names(t, db.Model(&User{})), []string{"Bo"})
}

func TestTransactions(t *testing.T) {
	db := open(t).Session(&gorm.Session{PrepareStmt: true})
	undo := errors.New("undo")
	add := func(name string, then error) func(*gorm.DB) error {
		return func(tx *gorm.DB) error { return errors.Join(tx.Create(&Company{Name: name}).Error, then) }
	}
	must(t, db.Transaction(func(tx *gorm.DB) error {
		must(t, add("outer", nil)(tx))
		equal(t, errors.Is(tx.Transaction(add("undone", undo)), undo), true)
		equal(t, errors.Is(tx.Transaction(add("outer", nil)), gorm.ErrDuplicatedKey), true)
		equal(t, len(names(t, db.Model(&Company{}))), 0)
		return tx.Transaction(add("inner", nil))
	}))
	equal(t, errors.Is(db.Transaction(add("lost", undo)), undo), true)
	equal(t, names(t, db.Model(&Company{})), []string{"inner", "outer"})
}
